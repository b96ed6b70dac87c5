// Written by `lspgate setup`. It passes OpenCode's events to lspgate's hook.
import { spawn } from "node:child_process"

const COMMAND = "{command}"

export const lspgate = async ({ client, directory }) => {
  const parents = new Map()
  const greetings = new Map()
  const asked = new Map() // The agent and model of each session's last prompt.
  const held = new Map() // What a failed tool's hook said, until the next tool can carry it.
  const running = new Set() // Calls whose hook after them is still due.
  const busy = new Set()
  const aborted = new Set()
  const refused = new Set()

  const rootOf = (id) => (parents.has(id) ? rootOf(parents.get(id)) : id)

  const run = (payload) =>
    new Promise((resolve, reject) => {
      const child = spawn(COMMAND, { shell: true, windowsHide: true, cwd: directory, timeout: 90_000 })
      let out = ""
      let err = ""
      child.stdout.on("data", (data) => (out += data))
      child.stderr.on("data", (data) => (err += data))
      child.on("error", reject)
      child.on("close", (code) => (code === 0 ? resolve(out) : reject(new Error(err))))
      child.stdin.on("error", () => {})
      child.stdin.end(JSON.stringify(payload))
    })

  const ask = async (hook_event_name, id, fields) => {
    const who = { session_id: rootOf(id), agent_id: parents.has(id) ? id : undefined }
    const where = { cwd: directory, workspace_roots: [directory] }
    const reply = await run({ hook_event_name, ...who, ...where, ...fields })
      .then((out) => JSON.parse(out || "{}"))
      .catch((error) => {
        const words = `lspgate could not check: ${error.message}`
        return { systemMessage: words, additionalContext: words }
      })
    if (reply.systemMessage) {
      const body = { message: reply.systemMessage, variant: "warning" }
      client.tui.showToast({ body }).catch(() => {})
    }
    return { ...reply, ...reply.hookSpecificOutput }
  }

  const about = (tool_name, tool_use_id, tool_input) => ({ tool_name, tool_use_id, tool_input })

  const failed = async ({ tool, callID, sessionID, state }) => {
    const reply = await ask("PostToolUseFailure", sessionID, about(tool, callID, state.input))
    held.set(sessionID, [...(held.get(sessionID) ?? []), reply.additionalContext])
  }

  // OpenCode has no stop to refuse, so a refusal comes as a new prompt.
  const idle = async (id) => {
    if (!busy.delete(id) || aborted.delete(id) || parents.has(id)) return
    const tasks = [...busy].filter((other) => rootOf(other) === id)
    const reply = await ask("Stop", id, {
      stop_hook_active: refused.delete(id),
      background_tasks: tasks.map((other) => ({ type: "subagent", id: other })),
    })
    if (reply.decision !== "block") return
    refused.add(id)
    const parts = [{ type: "text", text: reply.reason }]
    await client.session.promptAsync({ path: { id }, body: { ...asked.get(id), parts } })
  }

  return {
    "chat.message": async ({ sessionID, agent, model }) => {
      asked.set(sessionID, { agent, model })
      busy.add(sessionID)
      aborted.delete(sessionID)
    },
    "experimental.chat.system.transform": async ({ sessionID, model }, { system }) => {
      if (!sessionID) return
      const id = rootOf(sessionID)
      if (!greetings.has(id)) greetings.set(id, ask("SessionStart", id, { model: model?.id }))
      const { additionalContext } = await greetings.get(id)
      // Some providers take only one system message.
      if (additionalContext) system.push([system.pop(), additionalContext].join("\n\n"))
    },
    "tool.execute.before": async ({ tool, callID, sessionID }, { args }) => {
      const reply = await ask("PreToolUse", sessionID, about(tool, callID, args))
      if (reply.permissionDecision === "deny") throw new Error(reply.permissionDecisionReason)
      running.add(callID)
    },
    "tool.execute.after": async ({ tool, callID, sessionID, args }, result) => {
      running.delete(callID)
      const reply = await ask("PostToolUse", sessionID, about(tool, callID, args))
      const text = [...(held.get(sessionID) ?? []), reply.additionalContext].filter(Boolean).join("\n")
      held.delete(sessionID)
      if (text && Array.isArray(result.content)) result.content.push({ type: "text", text })
      else if (text) result.output += `\n\n${text}`
    },
    event: async ({ event: { type, properties } }) => {
      const { info, part, sessionID } = properties ?? {}
      if (type === "session.created" && info.parentID) parents.set(info.id, info.parentID)
      if (type === "session.error") aborted.add(sessionID)
      if (type === "session.idle") await idle(sessionID)
      if (part?.state?.status === "error" && running.delete(part.callID)) await failed(part)
    },
  }
}
