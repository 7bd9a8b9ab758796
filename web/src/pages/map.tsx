import { MapPanel, useMap } from "../map/map_panel";
import { Page } from "../ui/layout";
import type { PageProps } from "./pages";

/** Of the window's height, what is not the map's. */
const SURROUND = 250;

export function MapPage({ query }: PageProps) {
  return (
    <Page title="Map">
      <MapPanel answer={useMap(query)} query={query} wantedHeight={Math.max(400, innerHeight - SURROUND)} hasFilters />
    </Page>
  );
}
