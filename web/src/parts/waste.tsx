import type { FleetJobList, JobGroup } from "../api/job_types";
import { hours, percent, whole } from "../format";
import { Empty } from "../ui/layout";

export const wastedShare = ({ wasted_s, gpu_s }: { wasted_s: number | null; gpu_s: number }): number | null =>
  wasted_s === null || gpu_s === 0 ? null : wasted_s / gpu_s;

function WasteBar({ group: { gpu_s, wasted_s }, most }: { group: JobGroup; most: number }) {
  return (
    <span class="waste-bar" style={{ width: `${(100 * gpu_s) / most}%` }}>
      <span style={{ width: `${100 * (wastedShare({ wasted_s, gpu_s }) ?? 0)}%` }} />
    </span>
  );
}

/** Each group's GPU-hours, and the part of them that was wasted. */
export function WasteBars({ list, by, linkTo }: { list: FleetJobList; by: string; linkTo?: (key: string) => string }) {
  const { groups, group_count } = list;
  if (groups.length === 0) return <Empty>No jobs in this period.</Empty>;
  const most = Math.max(1, ...groups.map(({ gpu_s }) => gpu_s));
  return (
    <>
      <ul class="waste">
        {groups.map((group) => (
          <li key={group.key}>
            <span>{group.key && linkTo ? <a href={linkTo(group.key)}>{group.key}</a> : (group.key ?? `no ${by}`)}</span>
            <span>
              <WasteBar group={group} most={most} />
            </span>
            <span>
              <b>{hours(group.wasted_s)}</b> of {hours(group.gpu_s)}
            </span>
            <span>{percent(wastedShare(group))}</span>
          </li>
        ))}
      </ul>
      {group_count > groups.length && <p class="note">and {whole(group_count - groups.length)} more</p>}
    </>
  );
}
