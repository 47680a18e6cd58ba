package io.lake.cli;

import io.lake.cli.output.Console;
import io.lake.cli.ui.UiServer;
import io.lake.table.spi.common.Threads;
import io.lake.table.spi.location.TableLocation;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "ui",
    header = "Serve a read-only page of tables' health, on this machine.",
    description =
        "It listens on 127.0.0.1 only, and runs until it is stopped. Anyone who can use this machine can read the tables through it.",
    footer = "  lake ui --warehouse /data/shop")
final class UiCommand extends TablesCommand {
  @Option(
      names = "--port",
      paramLabel = "PORT",
      description = "The default is 8642. 0 takes any that is free.")
  private int port = 8642;

  @Override
  void run(Console console) throws IOException {
    Map<String, TableLocation> unused = tables();
    try (UiServer server = new UiServer(port, this::tables, HistoryCommand::versionsOf)) {
      console.result(server.address());
      console.message("Open that address in a browser. Stop with Ctrl-C.");
      Threads.sleep(Duration.ofMillis(Long.MAX_VALUE));
    }
  }
}
