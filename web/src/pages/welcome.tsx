import { Panel } from "../ui/layout";

export function Welcome() {
  const hub = new URL(".", location.href).href.replace(/\/$/, "");
  return (
    <Panel title="No node has joined yet">
      <ol class="welcome">
        <li>
          On the hub's server, make a join token:<pre>gpuward hub token add nodes --role join</pre>
        </li>
        <li>
          On each node, put the token in a file that only root can read, and add this to gpuward's configuration:
          <pre>{`[uplink]\nhubs = ["${hub}"]\ntoken_file = "/etc/gpuward/join-token"`}</pre>
          Use the address by which nodes reach the hub. If its certificate is self-signed, give a copy as{" "}
          <code>ca_file</code>.
        </li>
        <li>
          Restart the agent. The node appears here within seconds.<pre>systemctl restart gpuward</pre>
        </li>
      </ol>
      <p class="note">
        To look around first, <code>gpuward demo</code> starts a hub with a simulated fleet.
      </p>
    </Panel>
  );
}
