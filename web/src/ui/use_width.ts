import type { RefObject } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

/** In whole pixels; 0 until the element is laid out. */
export function useWidth(element: RefObject<HTMLElement>): number {
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const target = element.current;
    if (!target) return undefined;
    let frame = 0;
    const measure = () => setWidth(target.clientWidth);
    // A frame later, since drawing anew changes the height of what is being observed.
    const observer = new ResizeObserver(() => (frame = requestAnimationFrame(measure)));
    observer.observe(target);
    measure();
    return () => {
      observer.disconnect();
      cancelAnimationFrame(frame);
    };
  }, [element]);
  return width;
}
