import type { NodeList } from "../api/node_types";
import { useApi } from "../api/use_api";
import { celsius, count, watts } from "../format";
import { drainText, NodeHealth, phaseOf } from "../parts/node_state";
import { chosen, wholeNumber, withQuery } from "../route";
import { Pager, Segments, TextFilter } from "../ui/filters";
import { Loaded, Page, Panel } from "../ui/layout";
import { NodeLink } from "../ui/links";
import { Gauge } from "../ui/stat";
import { VERDICTS } from "../ui/status";
import { Table } from "../ui/table";
import type { PageProps } from "./pages";

const SIZE = 100;
const CHOICES = { "": "All", ...VERDICTS };

export function NodesPage({ query }: PageProps) {
  const q = query.get("q") ?? "";
  const verdict = chosen(CHOICES, query.get("verdict"));
  const offset = wholeNumber(query.get("offset"));
  const answer = useApi<NodeList>(withQuery("nodes", { q, verdict, offset, limit: SIZE }));
  const tools = (
    <>
      <TextFilter label="Filter nodes" name="q" value={q} />
      <Segments label="Health" name="verdict" choices={CHOICES} value={verdict} />
    </>
  );
  return (
    <Page title="Nodes" tools={tools}>
      <Panel title="The worst first" note={answer.data && count(answer.data.total, "node")} body="flush">
        <Loaded answer={answer}>
          {({ nodes, total }) => (
            <>
              <Table
                rows={nodes}
                keyOf={({ name }) => name}
                empty="No node matches."
                columns={[
                  { name: "Node", cell: ({ name }) => <NodeLink name={name} /> },
                  nodes.some(({ cluster }) => cluster !== nodes[0]?.cluster) && {
                    name: "Cluster",
                    cell: ({ cluster }) => cluster,
                  },
                  { name: "Health", cell: (row) => <NodeHealth row={row} /> },
                  { name: "Service", cell: phaseOf },
                  {
                    name: "GPUs",
                    cell: ({ gpus, model }) => `${gpus}${model ? ` × ${model.replace(/^NVIDIA /, "")}` : ""}`,
                  },
                  { name: "Utilisation", cell: (row) => <Gauge share={row.utilization} /> },
                  { name: "Power", kind: "number", cell: (row) => watts(row.power_w) },
                  { name: "Hottest", kind: "number", cell: (row) => celsius(row.temperature_c) },
                  {
                    name: "Problem",
                    kind: "prose",
                    cell: (row) =>
                      row.headline ? (
                        <>
                          {row.headline}
                          {row.open_incidents > 1 && <span class="note"> and {row.open_incidents - 1} more</span>}
                        </>
                      ) : (
                        drainText(row)
                      ),
                  },
                ]}
              />
              <Pager offset={offset} size={SIZE} total={total} />
            </>
          )}
        </Loaded>
      </Panel>
    </Page>
  );
}
