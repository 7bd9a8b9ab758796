import { useLayoutEffect } from "preact/hooks";

/** For lists whose order changes: a browser takes the focus from an element that is moved. */
export function useKeptFocus(): void {
  const before = document.activeElement;
  useLayoutEffect(() => {
    if (document.activeElement === document.body && before instanceof HTMLElement)
      before.focus({ preventScroll: true });
  });
}
