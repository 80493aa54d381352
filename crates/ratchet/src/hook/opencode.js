// Written by `failstream hook install`, and removed by `failstream hook uninstall`.
// OpenCode denies a call whose plugin throws, and sets no time limit. So only a denial throws here, and the hook has a limit.
import { spawnSync } from "node:child_process";

const [program, ...options] = ["COMMAND"];

/**
 * @typedef {{ permissionDecision?: string, permissionDecisionReason?: string, additionalContext?: string }} Answer
 * @typedef {{ tool: string, sessionID: string, callID: string, args?: unknown }} Call
 * @typedef {{ tui: { showToast(toast: { body: { message: string, variant: string } }): Promise<unknown> } }} Client
 * @typedef {{ type: string, properties?: { sessionID?: string, info?: { id?: string, parentID?: string } } }} BusEvent
 */

/** @param {{ client: Client, directory: string }} plugin */
export const Failstream = async ({ client, directory }) => {
  /** @type {string | undefined} */
  let lastSession;

  /** @type {(event: string, session: string | undefined, fields?: object) => Answer} */
  const tell = (event, session, fields) => {
    try {
      lastSession = session;
      const input = JSON.stringify({ hook_event_name: event, session_id: session, cwd: directory, ...fields });
      const answer = JSON.parse(spawnSync(program, options, { input, encoding: "utf8", timeout: 3000 }).stdout);
      if (answer.systemMessage) {
        client.tui.showToast({ body: { message: answer.systemMessage, variant: "info" } }).catch(() => {});
      }
      return answer.hookSpecificOutput ?? {};
    } catch {
      return {};
    }
  };

  /** @type {(call: Call, args: unknown) => object} */
  const about = (call, args) => ({ tool_name: call.tool, tool_use_id: call.callID, tool_input: args });

  return {
    /** @param {{ event: BusEvent }} bus */
    event: async ({ event }) => {
      const session = event.properties?.info;
      if (event.type === "session.created" && !session?.parentID) tell("SessionStart", session?.id);
      if (event.type === "session.compacted") tell("SessionStart", event.properties?.sessionID, { source: "compact" });
      if (event.type === "session.idle") tell("Stop", event.properties?.sessionID);
    },
    /** @param {{ sessionID: string }} message */
    "chat.message": async (message) => {
      tell("UserPromptSubmit", message.sessionID);
    },
    /** @type {(call: Call, given: { args: unknown }) => Promise<void>} */
    "tool.execute.before": async (call, given) => {
      const answer = tell("PreToolUse", call.sessionID, about(call, given?.args));
      if (answer.permissionDecision === "deny") throw new Error(answer.permissionDecisionReason);
    },
    /** @type {(call: Call, result?: { output?: unknown, metadata?: { exit?: number } }) => Promise<void>} */
    "tool.execute.after": async (call, result) => {
      const ending = { tool_response: result?.output, exit_code: result?.metadata?.exit };
      const note = tell("PostToolUse", call.sessionID, { ...about(call, call.args), ...ending }).additionalContext;
      if (note && typeof result?.output === "string") result.output += `\n\n${note}`;
    },
    dispose: async () => {
      if (lastSession) tell("SessionEnd", lastSession);
    },
  };
};
