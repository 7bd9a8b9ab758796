import type { ComponentChildren } from "preact";
import { now } from "../clock";
import { ABSENT, dateTime, duration } from "../format";
import { href } from "../route";

export function NodeLink({ name }: { name: string }) {
  return <a href={href("nodes", name)}>{name}</a>;
}

export function GpuLink({ uuid, children }: { uuid: string | null; children: ComponentChildren }) {
  return uuid ? <a href={href("gpus", uuid)}>{children}</a> : <>{children}</>;
}

export function UserLink({ user }: { user: string | null }) {
  return user ? <a href={href("jobs", "", { user })}>{user}</a> : <>{ABSENT}</>;
}

export const gpuName = (index: number | null): string => `GPU ${index ?? "?"}`;

export function Ago({ at }: { at: number | null }) {
  if (at === null) return <>{ABSENT}</>;
  const age = now() - at;
  return <time title={dateTime(at)}>{age < 5 ? "just now" : `${duration(age)} ago`}</time>;
}
