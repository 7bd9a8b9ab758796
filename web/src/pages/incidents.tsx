import type { IncidentList } from "../api/incident_types";
import { HISTORY, useApi } from "../api/use_api";
import { IncidentTable } from "../parts/incidents";
import { chosen, wholeNumber, withQuery } from "../route";
import { Chips, IdPager, Segments, TextFilter } from "../ui/filters";
import { Loaded, Page, Panel } from "../ui/layout";
import type { PageProps } from "./pages";

const SIZE = 100;
const STATES = { "": "All", true: "Open", false: "Cleared" };

export function IncidentsPage({ query }: PageProps) {
  const open = chosen(STATES, query.get("open"));
  const node = query.get("node") ?? "";
  const before = wholeNumber(query.get("before"));
  const answer = useApi<IncidentList>(
    withQuery("incidents", { open, node: node.trim(), gpu: query.get("gpu"), before: before || null, limit: SIZE }),
    HISTORY,
  );
  const tools = (
    <>
      <Chips query={query} names={["gpu"]} />
      <TextFilter label="Node's whole name" name="node" value={node} />
      <Segments label="State" name="open" choices={STATES} value={open} />
    </>
  );
  return (
    <Page title="Incidents" tools={tools}>
      <Panel title="The newest first" body="flush">
        <Loaded answer={answer}>
          {({ incidents }) => (
            <>
              <IncidentTable incidents={incidents} />
              <IdPager before={before} size={SIZE} rows={incidents} />
            </>
          )}
        </Loaded>
      </Panel>
    </Page>
  );
}
