import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Dialogs } from "../actions/dialogs";
import type { Overview, Session } from "../api/fleet_types";
import { followChanges, lostAt } from "../api/live";
import { signOut } from "../api/session";
import { LIVE, useApi } from "../api/use_api";
import { useCell } from "../cell";
import { setClock } from "../clock";
import { dateTime, whole } from "../format";
import { SECTIONS, viewOf } from "../pages/pages";
import { href, route } from "../route";
import { theme, toggleTheme } from "../theme";
import { Icon } from "../ui/icon";
import { Badge, Notice } from "../ui/status";
import { Fence } from "./fence";
import { Search } from "./search";
import { Brand } from "./sign_in";

function Menu({ page, attention, session }: { page: string; attention: number; session: Session }) {
  const current = page === "gpus" ? "nodes" : page;
  return (
    <nav id="menu" aria-label="Pages">
      {SECTIONS.map((section) => (
        <a key={section.page} href={href(section.page)} aria-current={section.page === current ? "page" : undefined}>
          <Icon name={section.icon} />
          {section.name}
          {section.page === "" && attention > 0 && (
            <span class="pill">
              {whole(attention)}
              <span class="unseen"> to attend to</span>
            </span>
          )}
        </a>
      ))}
      <div class="account">
        <p>
          <Icon name="user" />
          <span>
            {session.name} <span class="note">{session.role}</span>
          </span>
        </p>
        {session.needs_token && (
          <button class="quiet" onClick={signOut}>
            <Icon name="leave" />
            Sign out
          </button>
        )}
        <p class="note">gpuward {session.version}</p>
      </div>
    </nav>
  );
}

function ThemeButton() {
  const other = useCell(theme) === "dark" ? "light" : "dark";
  return (
    <button class="quiet" aria-label={`Use the ${other} theme`} title={`Use the ${other} theme`} onClick={toggleTheme}>
      <Icon name={other} />
    </button>
  );
}

export function Frame({ session }: { session: Session }) {
  const here = useCell(route);
  const lost = useCell(lostAt);
  const overview = useApi<Overview>("overview", LIVE);
  const main = useRef<HTMLElement>(null);
  const [isMenuOpen, setMenuOpen] = useState(false);
  const place = `${here.page}/${here.key}`;
  const lastPlace = useRef(place);

  useEffect(followChanges, []);
  useLayoutEffect(() => {
    if (overview.data) setClock(overview.data.now);
  }, [overview.data]);
  useLayoutEffect(() => {
    if (place === lastPlace.current) return;
    lastPlace.current = place;
    setMenuOpen(false);
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [place]);

  const View = viewOf(here);
  return (
    <div class={`frame ${isMenuOpen ? "menu-open" : ""}`}>
      <header>
        <a
          class="skip"
          href="#main"
          onClick={(event) => {
            event.preventDefault();
            main.current?.focus();
          }}
        >
          Skip to the content
        </a>
        {session.is_simulated && (
          <p class="simulated">
            <b>Simulated fleet.</b> No node, GPU or job here is real.
          </p>
        )}
        <div class="top">
          <button
            class="quiet menu-button"
            aria-label="Menu"
            aria-controls="menu"
            aria-expanded={isMenuOpen}
            onClick={() => setMenuOpen(!isMenuOpen)}
          >
            <Icon name="menu" />
          </button>
          <a href="#/" aria-label="gpuward">
            <Brand />
          </a>
          <Search />
          {lost === null ? <span class="live">Live</span> : <Badge tone="drain">Offline</Badge>}
          <ThemeButton />
        </div>
        {lost !== null && (
          <Notice tone="drain">
            <b>The connection to the hub is lost.</b> What you see is from before {dateTime(lost).slice(11)}. Trying
            again…
          </Notice>
        )}
        {lost === null && overview.data?.problem && (
          <Notice tone="warn">
            <b>This page may be behind:</b> {overview.data.problem}
          </Notice>
        )}
      </header>
      <Menu page={here.page} attention={overview.data?.attention_count ?? 0} session={session} />
      <main id="main" ref={main} tabIndex={-1}>
        <Fence key={place}>
          <View id={here.key} query={here.query} overview={overview} />
        </Fence>
      </main>
      <Dialogs />
    </div>
  );
}
