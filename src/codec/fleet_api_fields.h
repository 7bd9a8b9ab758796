#pragma once

#include "codec/fleet_fields.h"
#include "codec/fleet_job_fields.h"
#include "model/fleet_api.h"

// The names under which the hub's API takes and gives things. See model/gpu_fields.h.

namespace gpuward::fleet {

void for_each_field(Of<Session> /*unused*/, auto&& visit) {
  visit("name", &Session::name);
  visit("role", &Session::role);
  visit("needs_token", &Session::needs_token);
  visit("is_simulated", &Session::is_simulated);
  visit("version", &Session::version);
}

void for_each_field(Of<VerdictCounts> /*unused*/, auto&& visit) {
  visit("healthy", &VerdictCounts::healthy);
  visit("warn", &VerdictCounts::warn);
  visit("drain", &VerdictCounts::drain);
  visit("unknown", &VerdictCounts::unknown);
}

void for_each_field(Of<NodeRow> /*unused*/, auto&& visit) {
  visit("name", &NodeRow::name);
  visit("cluster", &NodeRow::cluster);
  visit("verdict", &NodeRow::verdict);
  visit("is_silent", &NodeRow::is_silent);
  visit("standing", &NodeRow::standing);
  visit("heard_at", &NodeRow::heard_at);
  visit("life_cycle", &NodeRow::life_cycle);
  visit("drain", &NodeRow::drain);
  visit("gpus", &NodeRow::gpus);
  visit("model", &NodeRow::model);
  visit("driver", &NodeRow::driver);
  visit("utilization", &NodeRow::utilization);
  visit("power_w", &NodeRow::power_w);
  visit("temperature_c", &NodeRow::temperature_c);
  visit("open_incidents", &NodeRow::open_incidents);
  visit("headline", &NodeRow::headline);
}

void for_each_field(Of<Attention> /*unused*/, auto&& visit) {
  visit("incident", &Attention::incident);
  visit("needs_a_person", &Attention::needs_a_person);
  visit("next_action", &Attention::next_action);
  visit("progress", &Attention::progress);
  visit("suggested_order", &Attention::suggested_order);
  visit("parts", &Attention::parts);
}

void for_each_field(Of<FleetSample> /*unused*/, auto&& visit) {
  visit("at", &FleetSample::at);
  visit("utilization", &FleetSample::utilization);
  visit("power_w", &FleetSample::power_w);
  visit("held_gpus", &FleetSample::held_gpus);
  visit("idle_held_gpus", &FleetSample::idle_held_gpus);
}

void for_each_field(Of<Overview> /*unused*/, auto&& visit) {
  visit("now", &Overview::now);
  visit("cursor", &Overview::cursor);
  visit("is_simulated", &Overview::is_simulated);
  visit("problem", &Overview::problem);
  visit("nodes", &Overview::nodes);
  visit("gpus", &Overview::gpus);
  visit("nodes_out_of_service", &Overview::nodes_out_of_service);
  visit("use", &Overview::use);
  visit("trend", &Overview::trend);
  visit("attention_count", &Overview::attention_count);
  visit("silenced_count", &Overview::silenced_count);
  visit("attention", &Overview::attention);
  visit("steps", &Overview::steps);
}

void for_each_field(Of<Cursor> /*unused*/, auto&& visit) {
  visit("cursor", &Cursor::cursor);
}

void for_each_field(Of<MapNode> /*unused*/, auto&& visit) {
  visit("name", &MapNode::name);
  visit("verdict", &MapNode::verdict);
  visit("is_out", &MapNode::is_out);
  visit("health", &MapNode::health);
  visit("values", &MapNode::values);
}

void for_each_field(Of<FleetMap> /*unused*/, auto&& visit) {
  visit("measure", &FleetMap::measure);
  visit("full_scale", &FleetMap::full_scale);
  visit("nodes", &FleetMap::nodes);
}

void for_each_field(Of<NodeList> /*unused*/, auto&& visit) {
  visit("total", &NodeList::total);
  visit("nodes", &NodeList::nodes);
}

void for_each_field(Of<GpuState> /*unused*/, auto&& visit) {
  visit("gpu", &GpuState::gpu);
  visit("now", &GpuState::now);
  visit("lab_group", &GpuState::lab_group);
}

void for_each_field(Of<NodeDetail> /*unused*/, auto&& visit) {
  visit("row", &NodeDetail::row);
  visit("agent_version", &NodeDetail::agent_version);
  visit("joined_at", &NodeDetail::joined_at);
  visit("is_paused", &NodeDetail::is_paused);
  visit("dropped_records", &NodeDetail::dropped_records);
  visit("allows", &NodeDetail::allows);
  visit("gpus", &NodeDetail::gpus);
  visit("unchecked", &NodeDetail::unchecked);
  visit("attention", &NodeDetail::attention);
  visit("silences", &NodeDetail::silences);
  visit("incidents", &NodeDetail::incidents);
  visit("steps", &NodeDetail::steps);
  visit("tests", &NodeDetail::tests);
  visit("orders", &NodeDetail::orders);
  visit("stays", &NodeDetail::stays);
  visit("problem", &NodeDetail::problem);
}

void for_each_field(Of<GpuSeries> /*unused*/, auto&& visit) {
  visit("index", &GpuSeries::index);
  visit("uuid", &GpuSeries::uuid);
  visit("utilization", &GpuSeries::utilization);
  visit("sm_activity", &GpuSeries::sm_activity);
  visit("memory_mib", &GpuSeries::memory_mib);
  visit("power_w", &GpuSeries::power_w);
  visit("temperature_c", &GpuSeries::temperature_c);
  visit("sm_clock_mhz", &GpuSeries::sm_clock_mhz);
  visit("nvlink_bytes_per_s", &GpuSeries::nvlink_bytes_per_s);
}

void for_each_field(Of<NodeSamples> /*unused*/, auto&& visit) {
  visit("times", &NodeSamples::times);
  visit("gpus", &NodeSamples::gpus);
}

void for_each_field(Of<GpuDetail> /*unused*/, auto&& visit) {
  visit("state", &GpuDetail::state);
  visit("node", &GpuDetail::node);
  visit("driver", &GpuDetail::driver);
  visit("stays", &GpuDetail::stays);
  visit("incidents", &GpuDetail::incidents);
  visit("tests", &GpuDetail::tests);
}

void for_each_field(Of<Ticket> /*unused*/, auto&& visit) {
  visit("subject", &Ticket::subject);
  visit("text", &Ticket::text);
}

void for_each_field(Of<IncidentList> /*unused*/, auto&& visit) {
  visit("incidents", &IncidentList::incidents);
}

void for_each_field(Of<IncidentDetail> /*unused*/, auto&& visit) {
  visit("attention", &IncidentDetail::attention);
  visit("parts", &IncidentDetail::parts);
  visit("steps", &IncidentDetail::steps);
}

void for_each_field(Of<StepList> /*unused*/, auto&& visit) {
  visit("steps", &StepList::steps);
}

void for_each_field(Of<TestList> /*unused*/, auto&& visit) {
  visit("tests", &TestList::tests);
}

void for_each_field(Of<PeerOutlier> /*unused*/, auto&& visit) {
  visit("node", &PeerOutlier::node);
  visit("finding", &PeerOutlier::finding);
  visit("gpus", &PeerOutlier::gpus);
  visit("job", &PeerOutlier::job);
  visit("measure", &PeerOutlier::measure);
  visit("value", &PeerOutlier::value);
  visit("peers_value", &PeerOutlier::peers_value);
  visit("peers", &PeerOutlier::peers);
  visit("samples", &PeerOutlier::samples);
}

void for_each_field(Of<ComparedGroup> /*unused*/, auto&& visit) {
  visit("model", &ComparedGroup::model);
  visit("job", &ComparedGroup::job);
  visit("gpus", &ComparedGroup::gpus);
  visit("nodes", &ComparedGroup::nodes);
  visit("samples", &ComparedGroup::samples);
  visit("typical", &ComparedGroup::typical);
}

void for_each_field(Of<FleetPeers> /*unused*/, auto&& visit) {
  visit("as_of", &FleetPeers::as_of);
  visit("gpus", &FleetPeers::gpus);
  visit("nodes", &FleetPeers::nodes);
  visit("compared_gpus", &FleetPeers::compared_gpus);
  visit("groups", &FleetPeers::groups);
  visit("outliers", &FleetPeers::outliers);
  visit("unchecked", &FleetPeers::unchecked);
}

void for_each_field(Of<LabNode> /*unused*/, auto&& visit) {
  visit("node", &LabNode::node);
  visit("groups", &LabNode::groups);
  visit("gpus", &LabNode::gpus);
}

void for_each_field(Of<LabList> /*unused*/, auto&& visit) {
  visit("labs", &LabList::labs);
}

void for_each_field(Of<SearchHit> /*unused*/, auto&& visit) {
  visit("kind", &SearchHit::kind);
  visit("key", &SearchHit::key);
  visit("title", &SearchHit::title);
  visit("detail", &SearchHit::detail);
}

void for_each_field(Of<SearchHits> /*unused*/, auto&& visit) {
  visit("hits", &SearchHits::hits);
}

void for_each_field(Of<AuditList> /*unused*/, auto&& visit) {
  visit("entries", &AuditList::entries);
}

void for_each_field(Of<SilenceList> /*unused*/, auto&& visit) {
  visit("silences", &SilenceList::silences);
}

void for_each_field(Of<OrderRequest> /*unused*/, auto&& visit) {
  visit("kind", &OrderRequest::kind);
  visit("level", &OrderRequest::level);
  visit("reason", &OrderRequest::reason);
}

void for_each_field(Of<SilenceRequest> /*unused*/, auto&& visit) {
  visit("node", &SilenceRequest::node);
  visit("incident", &SilenceRequest::incident);
  visit("seconds", &SilenceRequest::seconds);
  visit("reason", &SilenceRequest::reason);
}

}  // namespace gpuward::fleet
