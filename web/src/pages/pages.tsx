import type { FunctionComponent } from "preact";
import type { Overview } from "../api/fleet_types";
import type { Answer } from "../api/use_api";
import type { Route } from "../route";
import type { IconName } from "../ui/icon";
import { Empty, Page } from "../ui/layout";
import { AuditPage } from "./audit";
import { GpuPage } from "./gpu";
import { IncidentPage } from "./incident";
import { IncidentsPage } from "./incidents";
import { JobPage } from "./job";
import { JobsPage } from "./jobs";
import { LabsPage } from "./labs";
import { MapPage } from "./map";
import { NodePage } from "./node";
import { NodesPage } from "./nodes";
import { OverviewPage } from "./overview";
import { PeersPage } from "./peers";

export interface PageProps {
  id: string;
  query: URLSearchParams;
  overview: Answer<Overview>;
}

type View = FunctionComponent<PageProps>;

interface Section {
  page: string;
  name: string;
  icon: IconName;
  view: View;
}

/** The menu, in its order: #/PAGE */
export const SECTIONS: Section[] = [
  { page: "", name: "Overview", icon: "overview", view: OverviewPage },
  { page: "map", name: "Map", icon: "map", view: MapPage },
  { page: "nodes", name: "Nodes", icon: "node", view: NodesPage },
  { page: "incidents", name: "Incidents", icon: "incident", view: IncidentsPage },
  { page: "jobs", name: "Jobs", icon: "job", view: JobsPage },
  { page: "peers", name: "Peers", icon: "peers", view: PeersPage },
  { page: "labs", name: "Labs", icon: "lab", view: LabsPage },
  { page: "audit", name: "Audit", icon: "audit", view: AuditPage },
];

/** #/PAGE/KEY */
const DETAILS = new Map<string, View>([
  ["nodes", NodePage],
  ["gpus", GpuPage],
  ["incidents", IncidentPage],
  ["jobs", JobPage],
]);

function MissingPage() {
  return (
    <Page title="No such page">
      <Empty>
        <a href="#/">Go to the overview</a>
      </Empty>
    </Page>
  );
}

export function viewOf({ page, key }: Route): View {
  return (key ? DETAILS.get(page) : SECTIONS.find((section) => section.page === page)?.view) ?? MissingPage;
}
