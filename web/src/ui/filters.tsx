import { useEffect, useId, useState } from "preact/hooks";
import { whole } from "../format";
import { setQuery } from "../route";
import { Icon } from "./icon";

// These controls keep their state in the address, under `name`. The first choice is the default, and is left out of it.

interface ChoiceProps {
  label: string;
  name: string;
  choices: Record<string, string>;
  value: string;
}

function choose({ name, choices }: ChoiceProps, value: string): void {
  setQuery({ [name]: value === Object.keys(choices)[0] ? null : value });
}

export function Segments(props: ChoiceProps) {
  const group = useId();
  return (
    <div class="segments" role="radiogroup" aria-label={props.label}>
      {Object.entries(props.choices).map(([value, text]) => (
        <label key={value}>
          <input type="radio" name={group} checked={value === props.value} onChange={() => choose(props, value)} />
          <span>{text}</span>
        </label>
      ))}
    </div>
  );
}

export function Select(props: ChoiceProps) {
  return (
    <select aria-label={props.label} value={props.value} onChange={(event) => choose(props, event.currentTarget.value)}>
      {Object.entries(props.choices).map(([value, text]) => (
        <option key={value} value={value}>
          {text}
        </option>
      ))}
    </select>
  );
}

const TYPING_PAUSE_MS = 150;

export function TextFilter({ label, name, value }: { label: string; name: string; value: string }) {
  const [typed, setTyped] = useState<string | null>(null);
  useEffect(() => {
    if (typed === null) return undefined;
    const timer = setTimeout(() => {
      setQuery({ [name]: typed });
      setTyped(null);
    }, TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [name, typed]);
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      value={typed ?? value}
      spellcheck={false}
      autocapitalize="off"
      onInput={(event) => setTyped(event.currentTarget.value)}
    />
  );
}

/** The filters that came with a link, and that have no control of their own. */
export function Chips({ query, names }: { query: URLSearchParams; names: string[] }) {
  return (
    <>
      {names
        .filter((name) => query.get(name))
        .map((name) => (
          <button key={name} class="chip" title="Remove this filter" onClick={() => setQuery({ [name]: null })}>
            {name}: {query.get(name)}
            <Icon name="close" />
          </button>
        ))}
    </>
  );
}

function PageButton({ name, to }: { name: string; to: Record<string, number | null> | false }) {
  return (
    <button
      aria-disabled={!to}
      onClick={() => {
        if (to) setQuery(to);
      }}
    >
      {name}
    </button>
  );
}

export function Pager({ offset, size, total }: { offset: number; size: number; total: number }) {
  if (offset === 0 && total <= size) return null;
  return (
    <div class="pager">
      <span>
        {whole(Math.min(offset + 1, total))}–{whole(Math.min(offset + size, total))} of {whole(total)}
      </span>
      <PageButton name="Previous" to={offset > 0 && { offset: offset > size ? offset - size : null }} />
      <PageButton name="Next" to={offset + size < total && { offset: offset + size }} />
    </div>
  );
}

/** For lists that run from the newest id back. */
export function IdPager({ before, size, rows }: { before: number; size: number; rows: { id: number }[] }) {
  const last = rows.length === size ? rows.at(-1) : undefined;
  if (!before && !last) return null;
  return (
    <div class="pager">
      <PageButton name="Newest" to={before > 0 && { before: null }} />
      <PageButton name="Older" to={last !== undefined && { before: last.id }} />
    </div>
  );
}
