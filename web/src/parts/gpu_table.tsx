import type { GpuState } from "../api/node_types";
import { celsius, megahertz, memory, watts } from "../format";
import { href } from "../route";
import { GpuLink, gpuName, UserLink } from "../ui/links";
import { Gauge } from "../ui/stat";
import { VerdictBadge } from "../ui/status";
import { Table } from "../ui/table";

export function GpuTable({ gpus, marked }: { gpus: GpuState[]; marked?: string | null }) {
  return (
    <Table
      rows={gpus}
      keyOf={(_, i) => i}
      isMarked={(_, i) => String(i) === marked}
      empty="The node has told of no GPU."
      columns={[
        {
          name: "GPU",
          cell: ({ gpu }) => (
            <>
              <GpuLink uuid={gpu.uuid}>{gpuName(gpu.index)}</GpuLink>
              {gpu.is_divided && <span class="note"> MIG</span>}
            </>
          ),
        },
        { name: "Health", cell: ({ gpu }) => <VerdictBadge verdict={gpu.verdict} /> },
        { name: "Utilisation", cell: ({ now }) => <Gauge share={now.readings.utilization} /> },
        { name: "Memory", kind: "number", cell: ({ now }) => memory(now.readings.memory_mib) },
        { name: "Power", kind: "number", cell: ({ now }) => watts(now.readings.power_w) },
        { name: "Temperature", kind: "number", cell: ({ now }) => celsius(now.readings.temperature_c) },
        { name: "SM clock", kind: "number", cell: ({ now }) => megahertz(now.readings.sm_clock_mhz) },
        gpus.some(({ lab_group }) => lab_group) && { name: "Group", cell: ({ lab_group }) => lab_group },
        { name: "Job", cell: ({ now }) => now.job && <a href={href("jobs", "", { id: now.job })}>{now.job}</a> },
        { name: "User", cell: ({ now }) => <UserLink user={now.user} /> },
      ]}
    />
  );
}
