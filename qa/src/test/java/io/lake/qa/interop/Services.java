package io.lake.qa.interop;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.table.internal.compact.Compactions;
import io.lake.table.internal.owner.Holders;
import io.lake.table.internal.owner.TableOwner;
import io.lake.table.spi.location.TableLocation;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Clock;

/** Table services, one step at a time and with no Flink. */
final class Services {
  private static final long MEMORY = 64 << 20;

  private Services() {}

  static TableOwner takeOver(Path table) throws IOException {
    return TableOwner.takeOverForCommand(
        TableLocation.of(table.toString()).open(),
        Holders.inThisProcess("interop", "an interop test"),
        Clock.systemUTC());
  }

  static void planCompaction(Path table) throws IOException {
    try (TableOwner owner = takeOver(table)) {
      assertThat(new Compactions(owner).plan(Compactions.EVERYTHING)).isPresent();
    }
  }

  static void finishCompaction(Path table) throws IOException {
    try (TableOwner owner = takeOver(table)) {
      Compactions compactions = new Compactions(owner);
      assertThat(compactions.pending()).hasSize(1);
      compactions.pending().get(0).run(owner, MEMORY);
    }
  }

  static void compact(Path table) throws IOException {
    planCompaction(table);
    finishCompaction(table);
  }
}
