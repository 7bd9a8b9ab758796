import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import type { Answer } from "../api/use_api";
import { ABSENT, capitalised } from "../format";
import { Icon, type IconName } from "./icon";
import { Notice } from "./status";

interface PageProps {
  title: string;
  /** Beside the title, and then at the far end of its line. */
  badges?: ComponentChildren;
  tools?: ComponentChildren;
  children: ComponentChildren;
}

export function Page({ title, badges, tools, children }: PageProps) {
  useEffect(() => {
    document.title = `${title} · gpuward`;
  }, [title]);
  return (
    <>
      <div class="page-head">
        <h1>{title}</h1>
        {badges}
        <div class="tools">{tools}</div>
      </div>
      <div class="grid">{children}</div>
    </>
  );
}

/** In twelfths of the page. */
export type Width = 4 | 5 | 6 | 7 | 12;

interface PanelProps {
  title: string;
  note?: ComponentChildren;
  tools?: ComponentChildren;
  width?: Width;
  /** A "scroll" panel takes its height from its neighbour. */
  body?: "padded" | "flush" | "scroll";
  children: ComponentChildren;
}

export function Panel({ title, note, tools, width = 12, body = "padded", children }: PanelProps) {
  return (
    <section class={`panel w${width}`} aria-label={title}>
      <div class="panel-head">
        <h2>{title}</h2>
        {note && <span class="note">{note}</span>}
        {tools && <div class="tools">{tools}</div>}
      </div>
      <div class={`panel-body ${body}`} tabIndex={body === "scroll" ? 0 : undefined}>
        {children}
      </div>
    </section>
  );
}

export function Empty({ icon, children }: { icon?: IconName; children: ComponentChildren }) {
  return (
    <div class="empty">
      {icon && (
        <span class={icon}>
          <Icon name={icon} />
        </span>
      )}
      <div>{children}</div>
    </div>
  );
}

export function Loaded<T>({
  answer: { data, error },
  children,
}: {
  answer: Answer<T>;
  children: (data: T) => ComponentChildren;
}) {
  // The page as a whole tells of a lost connection.
  const isToldHere = error && (error.status !== 0 || !data);
  return (
    <>
      {isToldHere && (
        <Notice tone="warn">
          {capitalised(error.message)}
          {data && " What follows may be out of date."}
        </Notice>
      )}
      {data
        ? children(data)
        : !error && (
            <div class="empty loading" aria-busy="true">
              Loading…
            </div>
          )}
    </>
  );
}

/** A fact that is `false` does not apply, and is left out. One that is null is not known. */
export function Facts({ facts }: { facts: Record<string, ComponentChildren> }) {
  return (
    <dl class="facts">
      {Object.entries(facts).map(
        ([name, value]) =>
          value !== false && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value ?? ABSENT}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
