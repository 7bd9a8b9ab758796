import type { LabGroup, LabList, LabNode } from "../api/fleet_types";
import { READINGS, useApi } from "../api/use_api";
import { count } from "../format";
import { GpuTable } from "../parts/gpu_table";
import { href } from "../route";
import { Empty, Loaded, Page, Panel } from "../ui/layout";
import { Table } from "../ui/table";

function Lab({ lab: { node, groups, gpus } }: { lab: LabNode }) {
  const indexOf = (uuid: string) => gpus.find(({ gpu }) => gpu.uuid === uuid)?.gpu.index ?? "?";
  const owned = (group: LabGroup) =>
    [...group.gpus.map(indexOf), ...group.shared_gpus.map((uuid) => `part of ${indexOf(uuid)}`)].join(", ");
  return (
    <Panel
      title={node}
      note={`${count(groups.length, "group")}, ${count(gpus.length, "GPU")}`}
      body="flush"
      tools={<a href={href("nodes", node)}>Open the node</a>}
    >
      <Table
        rows={groups}
        keyOf={({ name }) => name}
        empty="It has no groups."
        columns={[
          { name: "Group", cell: ({ name }) => <b>{name}</b> },
          { name: "Led by", cell: ({ pi }) => pi || null },
          { name: "Owns GPUs", cell: (group) => owned(group) || "none" },
          { name: "Members", kind: "prose", cell: ({ members }) => members.join(", ") || null },
        ]}
      />
      <GpuTable gpus={gpus} />
    </Panel>
  );
}

export function LabsPage() {
  const answer = useApi<LabList>("labs", READINGS);
  const none = (
    <Panel title="Who owns which GPU">
      <Empty>
        No node is shared among groups with <code>gpuward lab</code>.
      </Empty>
    </Panel>
  );
  return (
    <Page title="Labs" tools={<a href={href("jobs", "", { by: "group" })}>Waste by group</a>}>
      <Loaded answer={answer}>
        {({ labs }) => (labs.length ? labs.map((lab) => <Lab key={lab.node} lab={lab} />) : none)}
      </Loaded>
    </Page>
  );
}
