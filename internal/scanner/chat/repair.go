package chat

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"flagrant/internal/model"
)

const (
	// maxTurns bounds the model's replies in one fix task.
	maxTurns = 20
	// maxCalls bounds the tools that one reply may use.
	maxCalls = 32
	// maxResult bounds what one tool returns, in bytes.
	maxResult = 24 << 10
	// replyTokens leaves room for a whole file.
	replyTokens = 16384
)

const repairer = `You repair security flaws in a repository, using the tools. Paths are relative to its root.
You have %d turns, and may call several tools in each. When you are done, reply without calling a tool.`

// repair lets the model use tools until it stops or its turns run out. Either way, what it left is tested.
func (c *conversation) repair(ctx context.Context) error {
	root, err := os.OpenRoot(c.task.Source)
	if err != nil {
		return err
	}
	defer root.Close()
	c.say(model.System, fmt.Sprintf(repairer, maxTurns))
	c.say(model.User, c.task.Goal)
	for c.turns < maxTurns {
		reply, err := c.ask(ctx, model.Request{Tools: tools(), MaxTokens: replyTokens})
		if err != nil || len(reply.ToolCalls) == 0 {
			return err
		}
		tested := false
		for i, call := range reply.ToolCalls {
			var result string
			switch {
			case i >= maxCalls || call.Name == "run_tests" && tested:
				result = fmt.Sprintf("error: a turn may call %d tools, and run the tests once", maxCalls)
			case call.Name == "run_tests":
				if result, err = c.task.RunTests(ctx); err != nil {
					return fmt.Errorf("run the project's tests: %w", err)
				}
				// A test run's summary is at its end.
				result, tested = result[max(0, len(result)-maxResult):], true
			default:
				result = workspace{root}.use(call)
			}
			if len(result) > maxResult {
				result = result[:maxResult] + "\n[cut: ask for less]"
			}
			result = strings.ToValidUTF8(result, "?")
			c.messages = append(c.messages, model.Message{Role: model.ToolResult, ToolCallID: call.ID, Content: result})
		}
	}
	c.outcome.ServiceStatus = fmt.Sprintf("it used all %d turns", maxTurns)
	return nil
}

func tools() []model.Tool {
	read := `{"type": "object", "required": ["path"], "properties": {"path": {"type": "string"}, "line": {"type": "integer"}}}`
	return []model.Tool{
		{Name: "list", Description: `List a folder, such as ".".`, Parameters: texts("path")},
		{Name: "read", Description: "Read a file, from its start or from a line.", Parameters: json.RawMessage(read)},
		{Name: "search", Description: "Find the lines under a path that match a regular expression.",
			Parameters: texts("pattern", "path")},
		{Name: "edit", Description: "Replace the one place in a file that has the text old with the text new.",
			Parameters: texts("path", "old", "new")},
		{Name: "create", Description: "Write a whole file.", Parameters: texts("path", "content")},
		{Name: "delete", Description: "Delete a file.", Parameters: texts("path")},
		{Name: "run_tests", Description: "Run the project's own tests, as they were, on your changes.", Parameters: texts()},
	}
}
