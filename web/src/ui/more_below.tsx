import { useLayoutEffect, useRef, useState } from "preact/hooks";

const FOOT_AND_LINE_PX = 58;

/** Follows a list in a box that scrolls, and names those of its items whose first line is out of sight below. */
export function MoreBelow({ names }: { names: string[] }) {
  const ref = useRef<HTMLDivElement>(null);
  const [count, setCount] = useState(0);
  const below = () => {
    const box = ref.current?.parentElement;
    const edge = (box?.getBoundingClientRect().bottom ?? 0) - FOOT_AND_LINE_PX;
    const isAtEnd = !box || box.scrollTop + box.clientHeight >= box.scrollHeight - 1;
    const items = isAtEnd ? [] : [...(ref.current?.previousElementSibling?.children ?? [])];
    return items.filter((item) => item.getBoundingClientRect().top > edge);
  };
  useLayoutEffect(() => {
    const box = ref.current?.parentElement;
    const list = ref.current?.previousElementSibling;
    if (!box || !list) return;
    const measure = () => setCount(below().length);
    const observer = new ResizeObserver(measure);
    for (const each of [box, list]) observer.observe(each);
    box.addEventListener("scroll", measure);
    return () => {
      observer.disconnect();
      box.removeEventListener("scroll", measure);
    };
  }, []);
  const scroll = () => {
    const box = ref.current?.parentElement;
    box?.scrollBy(0, (below()[0]?.getBoundingClientRect().top ?? 0) - box.getBoundingClientRect().top);
  };
  // The keyboard scrolls the box itself, and a screen reader has the whole list.
  return (
    <div ref={ref} class="more-below" aria-hidden="true">
      {count > 0 && (
        <p onClick={scroll}>
          <b>↓ {count} more:</b> {names.slice(-count).join(", ")}
        </p>
      )}
    </div>
  );
}
