import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { expect } from "@playwright/test";

const GPUWARD = resolve(process.env.GPUWARD_BUILD ?? join(import.meta.dirname, "../../build/release"), "gpuward");

/** A real gpuward that serves the page: a hub, or the demo. */
export class Server {
  url = "";
  token = "";
  #process?: ChildProcess;

  async launch(args: string[], ready: RegExp): Promise<void> {
    const started = spawn(GPUWARD, args);
    this.#process = started;
    let output = "";
    this.url = await new Promise((found, failed) => {
      for (const stream of [started.stdout, started.stderr]) {
        stream.on("data", (text: Buffer) => {
          const url = ready.exec((output += text.toString()))?.[1];
          if (url) found(url.replace(/\/$/, ""));
        });
      }
      started.on("error", failed).on("exit", () => failed(new Error(output)));
    });
  }

  async stop(): Promise<void> {
    if (this.#process?.kill()) await once(this.#process, "exit");
  }

  request(path: string, body?: object, token = this.token): Promise<Response> {
    const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
    return fetch(`${this.url}/api/v1/${path}`, {
      headers,
      ...(body && { method: "POST", body: JSON.stringify(body) }),
    });
  }

  async get<T>(path: string): Promise<T> {
    const response = await this.request(path);
    expect(response.status, path).toBe(200);
    return (await response.json()) as T;
  }
}

/** With a token for each role, each named as its role. Its own requests are the operator's. */
export class Hub extends Server {
  readonly #folder = mkdtempSync(join(tmpdir(), "gpuward-web-"));
  readonly #options = ["--config", join(this.#folder, "gpuward.toml"), "--state-dir", join(this.#folder, "state")];
  readonly joinToken: string;
  readonly viewerToken: string;

  constructor(settings: string) {
    super();
    writeFileSync(join(this.#folder, "gpuward.toml"), `[hub]\n${settings}\n`);
    const add = (role: string) => this.run("token", "add", role, "--role", role);
    this.joinToken = add("join");
    this.viewerToken = add("viewer");
    this.token = add("operator");
  }

  run(...args: string[]): string {
    return execFileSync(GPUWARD, ["hub", ...args, ...this.#options], { encoding: "utf8", stdio: "pipe" }).trim();
  }

  /** On the port that it had before, if it has run. */
  start(): Promise<void> {
    return this.launch(
      ["hub", "--listen", this.url ? new URL(this.url).host : "127.0.0.1:0", ...this.#options],
      /listening on (\S+)\s/,
    );
  }

  async remove(): Promise<void> {
    await this.stop();
    rmSync(this.#folder, { recursive: true });
  }
}
