package io.lake.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.sync.internal.hive.FakeMetastore;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SyncHiveTest {
  @TempDir private static Path directory;
  private static Path table;

  @BeforeAll
  static void write() throws IOException {
    table = directory.resolve("orders");
    SampleTable.ingest(table, "1,a,1,false\n").succeeded();
  }

  @Test
  void registersUnderTheGivenNames() throws IOException {
    try (FakeMetastore metastore = new FakeMetastore()) {
      Run.lake("sync", "hive", "--table", table, "--uris", metastore.uri()).succeeded();
      Run.lake(
              "sync",
              "hive",
              "--table",
              table,
              "--uris",
              metastore.uri(),
              "--database",
              "shop",
              "--name",
              "o",
              "--option",
              "hive_sync.table.strategy=rt")
          .succeeded();

      assertThat(metastore.tableNames())
          .containsExactlyInAnyOrder(
              "default.orders", "default.orders_ro", "default.orders_rt", "shop.o");
    }
  }

  @Test
  void saysWhatIsWrong() throws IOException {
    Run.lake("settings", "--table", table, "--unset", "sync.hive").succeeded();
    Run.lake("sync", "hive", "--table", table).failedWith("needs the metastore's address");
    Run.lake("sync", "hive", "--table", table, "--option", "strategy=rt")
        .failedWith("not an option of this command");
    try (FakeMetastore broken = new FakeMetastore("set_ugi")) {
      Run.lake("sync", "hive", "--table", table, "--uris", broken.uri())
          .failedWith("No Hive metastore answers");
    }
  }
}
