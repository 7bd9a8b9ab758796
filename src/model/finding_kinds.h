#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace gpuward {

// What gpuward can find. Findings, `gpuward explain` and the configuration all draw on this table, and an id that has
// been released never changes.
struct FindingKind {
  std::string_view id;
  std::string_view meaning;
  std::string_view advice;       // follows the step for the finding's action; "{gpu}" stands for the device
  std::string_view clears_when;  // where the action does not say
};

// clang-format off
inline constexpr auto kFindingKinds = std::to_array<FindingKind>({
  {"gpu-off-bus", "The GPU no longer answers on the PCIe bus. Work on it is lost, and a reset cannot reach it.",
   "If it happens again, reseat the GPU, check its power and cooling, and then replace it."},
  {"gpu-missing", "The driver has fewer GPUs than the PCI bus or the configuration says that this node has.",
   "If it is still missing, look for NVRM lines in the kernel log, and have the slot and its power checked.",
   "the driver shows every GPU"},
  {"gpu-init-failed", "The driver could not initialise the GPU, so nothing can use it.",
   "If a power cycle does not cure it, the GPU or its slot needs service."},
  {"gpu-unresponsive", "The GPU hangs or fails basic queries while the driver is otherwise working.",
   "If the reset hangs too, reboot.", "the GPU answers again"},
  {"gpu-power-cable", "The GPU lacks auxiliary power.", "Check that its power cables are seated.",
   "the node boots with the GPU powered"},
  {"recovery-needed", "The driver itself asks for a recovery action (Xid 154, or NVML's recovery action).", "",
   "the driver's recovery action is back to None, or the node reboots"},
  {"firmware-fault", "A microcontroller in the GPU halted or stopped answering. Processes named in the log are its victims.",
   "If it happens again, update the driver and VBIOS, then send nvidia-bug-report.sh's output to the vendor."},
  {"context-switch-timeout", "The GPU could not switch away from a program in time. Programs and GPUs can both cause it, so it drains only when separate workloads meet it on one GPU.",
   ""},
  {"application-fault", "A program made an illegal access or sent bad commands. The GPU is not at fault.", ""},
  {"repeated-sm-fault", "Separate runs all faulted in the same part of one GPU, which points to the silicon rather than the program.",
   "Test this GPU under load, and see whether the same program runs on another."},
  {"channel-cleanup", "The driver tore down a program's channels, as it does when a job is killed.", ""},
  {"gpu-notice", "The driver logged an event for which NVIDIA's catalogue asks no action.", ""},
  {"gpu-event", "The driver logged an event that deserves a look, but shows no harm to work.",
   "If it repeats, send nvidia-bug-report.sh's output to the vendor."},
  {"unknown-code", "The driver logged an Xid or SXid that is not in gpuward's catalogue.",
   "Look the code up in NVIDIA's Xid catalogue. An [[override]] in the configuration can regrade it."},
  {"earlier-boot-fault", "A fault in an earlier boot, of a kind that a reboot cures.", "",
   "the log no longer reaches back to that boot"},

  {"ecc-uncorrectable", "GPU memory returned data that ECC could not correct.", ""},
  {"ecc-contained", "An uncorrectable memory error was contained: one program was stopped, and the others are unaffected.", ""},
  {"ecc-uncontained", "An uncorrectable memory error could not be contained, so every program on the GPU may hold bad data.",
   "Discard results that were written after the error."},
  {"ecc-correctable", "ECC is correcting many errors. No data is lost, but failing memory often starts this way.",
   "Plan a memory test, and a replacement if the count keeps growing.", "the driver is reloaded and the errors stop"},
  {"ecc-correctable-growing", "Corrected ECC errors grow from week to week. Jobs still pass, but the memory is failing.",
   "Plan a memory test, and a replacement before the spare rows run out.", "a week passes with no more errors than the one before"},
  {"memory-repair-recorded", "The driver marked a bad row, page or channel of memory for replacement by a spare.",
   "The repair takes effect at the next GPU reset; do that when the GPU is idle."},
  {"memory-repair-pending", "A bad row, page, channel or TPC is still in use: its replacement takes effect only at a reset.", "",
   "the GPU has been reset and nothing is pending"},
  {"row-remap-failed", "The GPU could not replace a bad row or page of memory. This meets NVIDIA's criteria for replacing it.", ""},
  {"memory-worn-out", "The GPU has passed one of NVIDIA's limits for memory errors over its life.", ""},
  {"memory-spares-low", "The GPU is running out of spare memory with which to repair itself.",
   "Plan its replacement: the next failure may be one that it cannot repair.", "the GPU is replaced"},
  {"inforom-corrupt", "The GPU's InfoROM, which stores its record of bad memory, is corrupted.",
   "Ask the vendor to reflash it.", "the InfoROM is repaired"},

  {"nvlink-fault", "An NVLink failed. Jobs that span GPUs stop, and the GPUs at its other end log errors too.",
   "If it happens again, have the GPU's seating and the link's cables or bridge checked."},
  {"nvlink-errors", "An NVLink had errors and recovered.",
   "If the errors keep coming under load, have the link's seating and cables checked.", "the driver is reloaded and the errors stop"},
  {"nvlink-down", "A GPU has fewer NVLinks up than is expected of it.",
   "If the links stay down, have the GPU's seating checked. If it is meant to be so, set nvlinks_per_gpu under [[expect]].",
   "the links are up"},
  {"nvswitch-fault", "An NVSwitch reported a fatal error, which stops traffic between GPUs.",
   "Resetting all GPUs and NVSwitches with Fabric Manager stopped also cures it. If it happens again, have the baseboard serviced."},
  {"nvswitch-errors", "An NVSwitch reported an error that is not fatal.", "Restart any job that stalled at that time."},
  {"fabric-manager-down", "The node has NVSwitches but Fabric Manager is not running, so CUDA programs fail at start.",
   "Run: systemctl enable --now nvidia-fabricmanager. If it stops again, see journalctl -u nvidia-fabricmanager.",
   "Fabric Manager is running"},
  {"fabric-manager-mismatch", "Fabric Manager works only with a driver of exactly its own version.",
   "Install the nvidia-fabricmanager package of the driver's version, then run: systemctl restart nvidia-fabricmanager.",
   "Fabric Manager of the driver's version is running"},
  {"fabric-not-joined", "The GPU has not joined the NVLink fabric, so CUDA cannot use it.",
   "Check Fabric Manager's log for the cause, and restart it after the reset: systemctl restart nvidia-fabricmanager.",
   "the fabric state is Completed, with status Success"},
  {"fabric-unhealthy", "The GPU is in the NVLink fabric, but the fabric reports a problem with its routes or bandwidth.",
   "Check the NVLink switches and cables that serve this node.", "the fabric reports the GPU healthy"},

  {"pcie-fault", "The PCIe link to the device had an error from which it could not recover.",
   "If it happens again, reseat the device and have its slot and riser checked."},
  {"pcie-errors", "The PCIe link to the device had errors and carried on.",
   "If they keep coming, reseat the device and have its slot and riser checked."},
  {"pcie-replays", "The GPU resends more PCIe packets than a sound link should.",
   "If it goes on, reseat the GPU and have its slot and riser checked.", "the replays slow down for a whole window"},
  {"pcie-link-narrow", "Under load, the GPU's PCIe link has fewer lanes than it used to have.",
   "If it stays narrow, reseat the GPU and have its riser checked.", "the link is back to its width"},
  {"infiniband-port", "An InfiniBand port is down, slower than its like, or without a subnet manager.",
   "Check the cable, the switch port and the subnet manager.", "the port is active at full rate"},

  {"driver-mismatch", "The driver's libraries and its loaded kernel module differ in version, so no new program can use a GPU.",
   "Reboot, or stop everything that uses the GPUs and reload the nvidia modules. Hold the driver packages against unattended upgrades.",
   "the libraries and the loaded module have one version"},
  {"driver-not-loaded", "The NVIDIA kernel module is not loaded.",
   "Run: modprobe nvidia. If that fails, install the driver for the running kernel; dkms status and Secure Boot are the usual causes.",
   "the driver is loaded"},
  {"persistence-off", "Without persistence mode the driver shuts an idle GPU down, and each job waits for it to start again.",
   "Run: systemctl enable --now nvidia-persistenced, or until the next boot: nvidia-smi -pm 1.", "persistence mode is on"},

  {"power-brake", "The server is signalling a power emergency, and the GPU has cut its clocks in answer.",
   "Check the power supplies, their feeds and the BMC's event log.", "the power brake is released"},
  {"thermal-slowdown", "The GPU is too hot to run at full speed.",
   "Check the fans, the airflow or coolant, and the heat sink.", "the GPU runs within its temperature limits"},
  {"leftover-process", "A process of a job that has ended still holds a GPU and its memory, which the next job would lack.",
   "End the process. If it cannot be killed, reboot the node.", "the process has ended"},
  {"site-check", "One of the site's own checks failed.", "See the check's output in the evidence.", "the check passes"},
  {"site-log-pattern", "The kernel logged a line that matches one of the site's own patterns.", "See the line in the evidence.", "the pattern's time runs out, or the node reboots"},
  {"recurring-fault", "The same GPU keeps coming back with the same fault, whatever cures it each time.", "", "the faults are older than the window, or the GPU is replaced"},
  {"hardware-slowdown", "The GPU's hardware has cut its clocks, for heat or power.",
   "Check the node's cooling and power supplies.", "the slowdown ends"},

  {"dcgm-wrong-result", "In DCGM's diagnostic, the GPU computed, stored or copied data wrongly.",
   "Discard recent results from this GPU.", "the GPU passes that diagnostic, or is replaced"},
  {"dcgm-slow", "In DCGM's diagnostic, the GPU or its link missed a mark that is set for the product, not for this node.",
   "Repeat it on the idle node, and compare the figure with a node of the same kind.", "the GPU passes that diagnostic"},
  {"dcgm-setup", "DCGM objects to how the node's software is set up. The GPU is not at fault.",
   "Correct what the evidence names, and run dcgmi again.", "DCGM no longer objects"},
  {"dcgm-notice", "DCGM reported something that is part of normal running, such as power capping.", "", "DCGM no longer reports it"},
  {"dcgm-failed", "A DCGM test or health watch failed or warned, for no reason that gpuward knows. It drains only for a failed test of memory or arithmetic.",
   "Repeat it on the idle node with dcgmi diag -v, and check the kernel log of that time.", "DCGM no longer reports it"},
  {"peer-slow", "The GPU runs at lower clocks than GPUs of the same model under the same load.",
   "Check its cooling, and compare its power limit and clock settings with those of its peers.", "it keeps up with its peers"},
  {"peer-power", "The GPU draws more power than GPUs of the same model under the same load.",
   "Check its cooling, since a hot chip draws more, and test it under load.", "it draws what its peers do"},
  {"peer-hot", "The GPU runs hotter than GPUs of the same model at the same power.",
   "Check the fans, the airflow or coolant, and the heat sink.", "it runs as cool as its peers"},
  {"peer-link", "The GPU moves less data over its links than the other GPUs of its job.",
   "Test its links with gpuward test --level 2 once the job has ended.", "it moves as much as its peers"},

  {"nccl-wrong-result", "In nccl-tests, a collective returned wrong data.",
   "Discard recent results. Run nccl-tests on the node alone, and with other partners, to tell its GPUs from the network.",
   "the same run gives no wrong results"},
  {"nccl-failed", "A run of nccl-tests stopped on an error in NCCL, CUDA or the network.",
   "Repeat the run with NCCL_DEBUG=WARN, and check the node's kernel log and network ports.", "the same run completes"},
  {"nccl-slow", "In nccl-tests, bus bandwidth was below the baseline or the configured floor.",
   "Check the links that the run used, and with NCCL_DEBUG=INFO which transport NCCL chose.", "the same run reaches its usual bandwidth"},

  {"slurm-conf-syntax", "Slurm cannot parse a line of its configuration, and its daemons do not start.", "Correct the line."},
  {"slurm-conf-encoding", "A Slurm configuration file is not plain text as Slurm reads it.", "Save it as UTF-8 with no byte order mark."},
  {"slurm-conf-repeated", "A key is given twice where Slurm keeps only its last value.", "Keep one, and give each GRES record its own line."},
  {"slurm-conf-setting", "A setting is missing, was removed from Slurm, or conflicts with another.", "Write the line that lint prints."},
  {"slurm-node-list", "A node is defined twice, is named but not defined, or is in no partition.", "Correct the NodeName or PartitionName line."},
  {"slurm-node-size", "A NodeName line's CPUs or memory do not add up, or exceed the hardware's.", "Take the figures from slurmd -C."},
  {"slurm-gres-types", "A resource is not listed in GresTypes, so Slurm ignores it and refuses requests for it.", "Add it to GresTypes."},
  {"slurm-gres-record", "A gres.conf record or a Gres= value is one that Slurm rejects.", "Write the line that lint prints."},
  {"slurm-gres-device", "gres.conf names a device file that is absent, or names one twice. slurmd exits.",
   "Load the driver before slurmd starts, or write the file anew with gpuward slurm gres."},
  {"slurm-gres-count", "The node has fewer GPUs of a type than slurm.conf promises, so Slurm marks it invalid.",
   "Make Gres= and gres.conf agree in type and count."},
  {"slurm-gres-unused", "The node has GPUs that slurm.conf does not offer to jobs.", "Raise the count in Gres=, unless they are reserved."},
  {"slurm-gres-type", "A GPU's type is lost, is spelled in two ways, or is not that of the hardware.",
   "Give the same type in Gres= and in gres.conf."},
  {"slurm-gres-cores", "Cores in gres.conf is not a whole socket of logical core numbers. From Slurm 24.11 that drains the node.",
   "Write the line that lint prints."},
  {"slurm-gres-links", "Links in gres.conf is not a list with one entry for each GPU and -1 for the GPU itself.",
   "Write the file anew with gpuward slurm gres."},
  {"slurm-gres-autodetect", "AutoDetect in gres.conf does not take effect as it is written.", "Correct it, or list the GPUs with gpuward slurm gres."},
  {"slurm-select-type", "GPU requests need SelectType=select/cons_tres.", "Set it, and restart all of Slurm's daemons."},
  {"slurm-devices-unconfined", "Nothing keeps a job from the GPUs that it was not given.",
   "Set TaskPlugin=task/cgroup in slurm.conf and ConstrainDevices=yes in cgroup.conf."},
  {"slurm-prolog-holds", "A job whose prolog fails is held until someone releases it, though another node could run it.",
   "Add nohold_on_prolog_fail to SchedulerParameters."},
  {"batch-syntax", "sbatch refuses the script, or passes over one of its #SBATCH lines.", "Correct the line."},
  {"batch-gpu-request", "The script asks for no GPU, or for GPUs that no node can give.", "Ask with #SBATCH --gres=gpu:1."},
  {"batch-time-limit", "The script has no time limit, so it cannot be backfilled, or has one that its partition never grants.",
   "Give #SBATCH --time a little above the job's real length."},
  {"batch-output", "Where the job's standard output and error go, and whether they can be written there.",
   "Create the folder before submitting, and put %j in the file's name."},
  {"k8s-gpus-not-offered", "A node has GPUs that Kubernetes cannot give to pods.",
   "Repair the first broken link of driver, container toolkit, validator and device plugin."},
  {"k8s-operator-component", "A part of the GPU Operator is failing on a node that still offers its GPUs.", "Read that pod's log."},
  {"k8s-labels-missing", "A GPU node lacks the feature-discovery labels by which the GPU Operator and pods find it.",
   "Get Node Feature Discovery and GPU Feature Discovery running on the node."},
  {"k8s-gpu-request-missing", "A workload that seems to need a GPU asks for none, so the scheduler may put it on a node without one.",
   "Add nvidia.com/gpu to the container's limits."},
  {"k8s-pool-incomplete", "A dedicated pool lacks one of its four parts: the nodes' taint and label, and the pods' toleration and affinity.",
   "Add the missing part; gpuward k8s plan pool prints all four."},
  {"k8s-mig-strategy", "The MIG strategy hides slices, or offers slices and whole GPUs under one name, or a pod asks by the other strategy's name.",
   "Run: gpuward k8s plan mig."},
  {"k8s-mig-config", "mig-manager could not apply the layout that a node's label names.", "Read mig-manager's log on that node."},
  {"k8s-plugin-config", "The device plugin's configuration is missing or invalid, so the plugin does not start.",
   "Correct the ConfigMap, or the label that names its entry."},
  {"k8s-priority", "Production has no priority over the batch jobs that compete for its GPUs, so it cannot preempt them.",
   "Run: gpuward k8s plan priority."},
  {"k8s-node-loss", "If one node were lost, a GPU workload on it would have nowhere to go.",
   "Keep room on another node that the workload may use, or let it preempt."},
  {"k8s-vgpu-licence", "vGPU guests have no usable licence configuration, and an unlicensed vGPU is slowed down.",
   "Give the driver gridd.conf and the client configuration token."},
  {"runai-node-roles", "Run:ai's node roles keep work off nodes that could run it, or have no effect.", "Correct the nodes' role labels."},
  {"runai-admin-rights", "This kubeconfig lacks the cluster-admin rights that administering Run:ai needs.",
   "Use a context that has them."},
  {"runai-researcher-admin", "A Run:ai researcher is also bound to an administrator's role.", "Remove the binding, unless it is meant."},
  {"test-memory", "In a test, the GPU's memory did not hold what was written to it, and ECC did not notice.",
   "Discard recent results from this GPU.", "the GPU passes that test, or is replaced"},
  {"test-wrong-result", "In a test, the GPU computed a wrong result and reported no error: silent data corruption.",
   "Discard recent results from this GPU.", "the GPU passes that test, or is replaced"},
  {"test-link-corrupt", "In a test, data changed on its way between two GPUs, or between a GPU and the host.",
   "Have the GPU's seating and the link's cables, bridge or riser checked.", "the link passes that test, or the GPU is replaced"},
  {"test-slow", "In a test, the GPU was slower than it has been, than others like it, or than its clocks allow.",
   "Check its cooling, power and clock settings. If the change was meant, run the test with --new-baseline.",
   "the GPU passes that test at its usual speed"},
  {"test-link-slow", "In a test, a link was slower than it has been, than others like it, or than its lanes allow.",
   "Have the GPU's seating and the link's cables, bridge or riser checked. If the change was meant, run the test with --new-baseline.",
   "the link passes that test at its usual speed"},
  {"test-hung", "In a test, the GPU never finished its work.", "Then test it again; if it hangs again, have it serviced.",
   "the GPU passes that test"},
  {"test-gpu-error", "In a test, the GPU failed on a program that is known to be sound.",
   "Then test it again; if it fails again, have it serviced.", "the GPU passes that test"},
  {"test-overheated", "The GPU reached its critical temperature in a test, which was stopped.",
   "Check the fans, the airflow or coolant, and the heat sink.", "the GPU passes that test"},
  {"test-command", "A command that the site added to a test level failed.", "See its output in the evidence.", "the command passes"},
});
// clang-format on

constexpr const FindingKind* find_kind(std::string_view id) {
  const auto* found = std::ranges::find(kFindingKinds, id, &FindingKind::id);
  return found == kFindingKinds.end() ? nullptr : found;
}

std::string_view nearest_finding_id(std::string_view word);

// An id written in the source. One that is not in the table does not compile.
class FindingId {
 public:
  consteval FindingId(const char* id) : id_(find_kind(id)->id) {}  // NOLINT(google-explicit-constructor)
  constexpr operator std::string_view() const { return id_; }      // NOLINT(google-explicit-constructor)

 private:
  std::string_view id_;
};

}  // namespace gpuward
