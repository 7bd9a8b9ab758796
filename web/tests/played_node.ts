import { createHash, randomBytes, randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "@playwright/test";
import type { Order } from "../src/api/incident_types";
import type { Hub } from "./hub";

export const now = (): number => Math.floor(Date.now() / 1000);

function gpu(index: number) {
  return {
    index,
    uuid: `GPU-${randomUUID()}`,
    pci: `0000:${10 + index}:00.0`,
    name: "NVIDIA H100 80GB HBM3",
    serial: `165${randomBytes(4).readUInt32BE()}`,
    verdict: "healthy",
  };
}

/** Speaks the agents' protocol. Change `profile` or `pulses`, and call report(). */
export class PlayedNode {
  readonly #credential = `gpuward_node_${randomBytes(32).toString("hex")}`;
  #serial = 0;
  readonly gpu = gpu(0);
  readonly profile: Record<string, unknown> = {
    version: "0.1.0",
    driver: "550.54.15",
    verdict: "healthy",
    gpus: [this.gpu, gpu(1), gpu(2), gpu(3)],
    allows: ["drain", "test", "resume"],
    life_cycle: { mode: "full", phase: "in-service", obstacle: "none" },
  };
  pulses: object[] = Array.from({ length: 4 }, () => ({
    readings: { utilization: 0.9, power_w: 600, temperature_c: 60 },
  }));

  private constructor(
    readonly hub: Hub,
    readonly name: string,
  ) {}

  static async join(hub: Hub, name: string, profile: object = {}): Promise<PlayedNode> {
    const node = new PlayedNode(hub, name);
    Object.assign(node.profile, profile);
    expect((await hub.request("agent/join", { node: name, credential: node.#credential }, hub.joinToken)).status).toBe(
      200,
    );
    await node.report();
    return node;
  }

  /** Gives the orders that wait. */
  async report(...records: object[]): Promise<Order[]> {
    const { profile } = this;
    const pulse = {
      profile_digest: createHash("sha256").update(JSON.stringify(profile)).digest("hex").slice(0, 16),
      gpus: this.pulses,
    };
    for (;;) {
      const response = await this.hub.request(
        "agent/report",
        { node: this.name, serial: ++this.#serial, pulse, profile, records },
        this.#credential,
      );
      const text = await response.text();
      if (response.status !== 429) {
        expect(response.status, text).toBe(200);
        return (JSON.parse(text) as { orders: Order[] }).orders;
      }
      await sleep(250);
    }
  }

  /** Its first GPU meets a critical fault. */
  async fail(finding: object = {}): Promise<void> {
    const { uuid, pci } = this.gpu;
    const usual = {
      id: "gpu-off-bus",
      severity: "critical",
      action: "reboot",
      summary: "GPU 0 fell off the PCIe bus",
      fix: "Reboot the node.",
      uuid,
      pci,
    };
    this.profile.incidents = [{ id: 1, opened_at: now(), finding: { ...usual, ...finding } }];
    this.profile.verdict = this.gpu.verdict = "drain";
    await this.report();
  }

  async recover(): Promise<void> {
    const cleared = (this.profile.incidents as object[]).map((incident) => ({
      incident: { ...incident, cleared_at: now(), cleared_by: "a reboot" },
    }));
    this.profile.incidents = [];
    this.profile.verdict = this.gpu.verdict = "healthy";
    await this.report(...cleared);
  }

  /** The record of a job that held its first GPU for the last hour, and left it idle for this share of that. */
  job(workload: object, idle: number): object {
    const device = {
      device: { uuid: this.gpu.uuid, gpu: this.gpu.uuid, index: 0 },
      is_allocated: true,
      held_to: now(),
      held_s: 3600,
      gpu_s: 3600,
      observed_s: 3600,
      idle: [idle, 3600],
      totals: { utilization: [1 - idle, 3600] },
    };
    return {
      job: {
        workload,
        started_at: now() - 3600,
        ended_at: now(),
        is_announced: true,
        has_allocation: true,
        devices: [device],
      },
    };
  }
}
