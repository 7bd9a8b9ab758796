import type { ComponentChildren } from "preact";
import { useErrorBoundary } from "preact/hooks";
import { Notice } from "../ui/status";

/** A page that cannot be drawn says so, rather than go on showing what is no longer true. */
export function Fence({ children }: { children: ComponentChildren }) {
  const [error, retry] = useErrorBoundary((thrown) => console.error(thrown)) as [Error | undefined, () => void];
  if (!error) return <>{children}</>;
  return (
    <Notice tone="drain">
      This page could not be drawn: {error.message} <button onClick={retry}>Try again</button>
    </Notice>
  );
}
