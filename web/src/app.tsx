import { render } from "preact";
import { access, checkSession } from "./api/session";
import { useCell } from "./cell";
import { Frame } from "./shell/frame";
import { SignIn } from "./shell/sign_in";
import { Notice } from "./ui/status";

function App() {
  const now = useCell(access);
  switch (now.state) {
    case "asking":
      return null;
    case "away":
      return (
        <main class="gate">
          <Notice tone="drain">{now.why} Trying again…</Notice>
        </main>
      );
    case "out":
      return <SignIn why={now.why} />;
    case "in":
      return <Frame session={now.session} />;
  }
}

render(<App />, document.body);
void checkSession();
