import { useEffect, useRef, useState } from "preact/hooks";
import { asApiError, request } from "../api/client";
import type { SearchHit, SearchHits } from "../api/fleet_types";
import { capitalised, count } from "../format";
import { href, withQuery } from "../route";
import { Icon } from "../ui/icon";

const TYPING_PAUSE_MS = 120;

const linkTo = ({ kind, key }: SearchHit) =>
  kind === "user" ? href("jobs", "", { user: key }) : href(`${kind}s`, key);

interface Found {
  text: string;
  hits: SearchHit[];
  problem?: string;
}

function useHits(text: string): Found | null {
  const [found, setFound] = useState<Found | null>(null);
  useEffect(() => {
    if (!text) {
      setFound(null);
      return undefined;
    }
    const stopper = new AbortController();
    const timer = setTimeout(() => {
      request<SearchHits>(withQuery("search", { q: text }), { signal: stopper.signal }).then(
        ({ hits }) => setFound({ text, hits }),
        (error: unknown) => {
          if (!stopper.signal.aborted) setFound({ text, hits: [], problem: asApiError(error).message });
        },
      );
    }, TYPING_PAUSE_MS);
    return () => {
      clearTimeout(timer);
      stopper.abort();
    };
  }, [text]);
  return found;
}

function useSlashKey(focus: () => void): void {
  useEffect(() => {
    const onKeyDown = (event: KeyboardEvent) => {
      const isTyping = event.target instanceof Element && event.target.closest("input:not([type=radio]), dialog");
      if (event.key !== "/" || event.ctrlKey || event.metaKey || isTyping) return;
      event.preventDefault();
      focus();
    };
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);
}

export function Search() {
  const input = useRef<HTMLInputElement>(null);
  const [text, setText] = useState("");
  const [hasFocus, setFocus] = useState(false);
  const [active, setActive] = useState(0);
  const [wantsToGo, setWantsToGo] = useState(false);
  const found = useHits(text.trim());
  const hits = (hasFocus && found?.hits) || [];
  useSlashKey(() => input.current?.focus());

  const go = (hit: SearchHit | undefined) => {
    if (!hit) return;
    setText("");
    location.hash = linkTo(hit);
  };
  // Enter waits for the hits of all that was typed.
  useEffect(() => {
    if (!wantsToGo || found?.text !== text.trim()) return;
    setWantsToGo(false);
    go(found.hits[active]);
  }, [wantsToGo, found]);
  useEffect(() => {
    document.getElementById(`hit-${active}`)?.scrollIntoView({ block: "nearest" });
  }, [active]);

  const type = (typed: string) => {
    setText(typed);
    setActive(0);
    setWantsToGo(false);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && hits.length) setActive((active + step + hits.length) % hits.length);
    else if (event.key === "Enter") setWantsToGo(true);
    else if (event.key === "Escape") type("");
    else return;
    event.preventDefault();
  };

  return (
    <div class="search" role="search">
      <Icon name="search" />
      <input
        ref={input}
        role="combobox"
        aria-label="Search"
        placeholder="Search nodes, GPUs, serials, jobs, users"
        aria-keyshortcuts="/"
        aria-autocomplete="list"
        aria-controls="hits"
        aria-expanded={hits.length > 0}
        aria-activedescendant={hits[active] && `hit-${active}`}
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
        maxLength={200}
        value={text}
        onInput={(event) => type(event.currentTarget.value)}
        onKeyDown={onKeyDown}
        onFocus={() => setFocus(true)}
        onBlur={() => setFocus(false)}
      />
      <kbd aria-hidden="true">/</kbd>
      <ul
        id="hits"
        class="popup"
        role="listbox"
        aria-label="Search results"
        hidden={hits.length === 0}
        tabIndex={-1}
        onMouseDown={(event) => event.preventDefault()}
      >
        {hits.map((hit, i) => (
          <li key={i} id={`hit-${i}`} role="option" aria-selected={i === active} onClick={() => go(hit)}>
            <Icon name={hit.kind} />
            <b>{hit.title}</b> <span class="note">{hit.detail}</span>
            <span class="hit-kind">{hit.kind === "gpu" ? "GPU" : capitalised(hit.kind)}</span>
          </li>
        ))}
      </ul>
      <div role="status">
        {hasFocus &&
          found &&
          (hits.length ? (
            <span class="unseen">{count(hits.length, "result")}</span>
          ) : (
            <p class="popup">{found.problem ?? "Nothing matches."}</p>
          ))}
      </div>
    </div>
  );
}
