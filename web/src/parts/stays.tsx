import type { Stay } from "../api/node_types";
import { dateTime } from "../format";
import { GpuLink, gpuName, NodeLink } from "../ui/links";
import { Table } from "../ui/table";

/** The GPUs that a node has had, or the nodes that a GPU has been in. */
export function Stays({ stays, of }: { stays: Stay[]; of: "node" | "gpu" }) {
  return (
    <Table
      rows={stays}
      keyOf={({ node, gpu, arrived_at }) => [node, gpu.uuid, arrived_at].join()}
      empty="None is recorded."
      columns={[
        of === "gpu" && { name: "Node", cell: ({ node }) => <NodeLink name={node} /> },
        {
          name: "Slot",
          cell: ({ gpu }) => <GpuLink uuid={of === "node" ? gpu.uuid : null}>{gpuName(gpu.index)}</GpuLink>,
        },
        of === "node" && { name: "Serial", cell: ({ gpu }) => gpu.serial },
        { name: "From", cell: (stay) => dateTime(stay.arrived_at).slice(0, 16) },
        { name: "To", cell: ({ left_at }) => (left_at === null ? "now" : dateTime(left_at).slice(0, 16)) },
      ]}
    />
  );
}
