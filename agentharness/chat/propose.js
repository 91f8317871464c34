// Pi's `propose` tool. It only carries the request to the bot, which decides outside the sandbox.
export default function (pi) {
  pi.registerTool({
    name: "propose",
    label: "Propose a change",
    description:
      "Show the chat one exact shell command that changes something. " +
      "It runs only if an approver agrees, and you are told the outcome in a later message.",
    parameters: {
      type: "object",
      properties: {
        command: { type: "string", description: "The whole command, for `sh -c`" },
        reason: { type: "string", description: "One sentence: what it changes and why" },
      },
      required: ["command", "reason"],
    },
    async execute(_id, { command, reason }, _signal, _onUpdate, context) {
      const text = await context.ui.input("agentharness-proposal", JSON.stringify([command, reason]));
      return { content: [{ type: "text", text }], details: {} };
    },
  });
}
