package io.lake.cli.sql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lake.cli.output.Console;
import io.lake.cli.output.Format;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import org.jline.terminal.Size;
import org.jline.terminal.impl.LineDisciplineTerminal;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PromptTest {
  @TempDir Path directory;

  @Test
  void completesNamesRecallsStatementsAndGoesOnAfterAnError() throws IOException {
    String typed =
        String.join(
            "\n",
            "CREATE VIEW answers AS",
            "SELECT 6 * 7 AS outcome, 'a;",
            "b' AS t;",
            "SELECT nothing;",
            "SET 'fs.s3a.secret.key' = 'hush';",
            "SELECT 1 AS n FROM answ\tWHERE outc\t= 42;",
            // Ctrl-P recalls the statement before.
            "\020",
            "exit",
            "");
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    Console console = new Console(out, err, false);
    Path history = directory.resolve("history");
    try (ScriptRunner runner = new ScriptRunner(console, Format.JSONL);
        LineDisciplineTerminal terminal =
            new LineDisciplineTerminal("test", "xterm", OutputStream.nullOutputStream(), UTF_8)) {
      terminal.setSize(new Size(200, 50));
      terminal.enterRawMode();
      terminal.processInputBytes(typed.getBytes(UTF_8));
      new Prompt(runner, console).run(terminal, history);
    }
    assertThat(out.toString(UTF_8).lines())
        .as(err.toString(UTF_8))
        .containsExactly("{\"n\":1}", "{\"n\":1}");
    assertThat(err.toString(UTF_8)).contains("'nothing' not found");
    assertThat(history)
        .content()
        .contains("FROM answers WHERE outcome = 42")
        .doesNotContain("hush");
  }
}
