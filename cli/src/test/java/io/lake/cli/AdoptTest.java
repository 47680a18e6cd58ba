package io.lake.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AdoptTest {
  @TempDir Path directory;

  @Test
  void anAdoptedTableTakesUpdatesAndDropsLateRows() throws Exception {
    Path table = unpack("v8_mor_defaults");
    Path changes =
        Files.writeString(
            directory.resolve("changes.csv"), "id,name,ts,region\n1,late,0,eu\n3,moved,99,eu\n");
    List<String> before = Run.rows(table);
    Run.lake("ingest", "--source", changes, "--table", table).failedWith("lake adopt");

    Run.lake("adopt", "--table", table).failedWith("--index-scope", "--drop-history");
    assertThat(
            Run.lake(
                    "adopt",
                    "--table",
                    table,
                    "--index-scope",
                    "global",
                    "--drop-history",
                    "--dry-run")
                .succeeded()
                .err())
        .contains("Switch off the metadata table", "'global'", "Nothing was changed");
    assertThat(
            Run.lake("adopt", "--table", table, "--index-scope", "partition", "--drop-history")
                .succeeded()
                .err())
        .contains("'partition'", "Adopted");
    Run.lake("adopt", "--table", table, "--index-scope", "global").succeeded();
    assertThat(Run.lake("adopt", "--table", table).succeeded().err()).contains("already");

    Run.lake("ingest", "--source", changes, "--table", table).succeeded();
    assertThat(Run.rows(table))
        .containsExactly(
            before.get(0), "{'id':3,'name':'moved','region':'eu','ts':99}", before.get(2));
  }

  @Test
  void anOlderVersionIsCopied() throws Exception {
    Path old = unpack("v6_mor");
    Run.lake("adopt", "--table", old).failedWith("table version 6", "lake ingest");

    Path rows =
        Files.write(
            directory.resolve("old.jsonl"),
            Run.lake("read", "--table", old, "--format", "jsonl").lines());
    Path copy = directory.resolve("copy");
    Run.lake("ingest", "--source", rows, "--table", copy, "--key", "id", "--partition", "region")
        .succeeded();
    assertThat(Run.rows(copy)).isEqualTo(Run.rows(old));
  }

  private Path unpack(String name) throws Exception {
    Path archive = SharedData.folder("hudi-golden").resolve(name + ".tar.gz");
    assertThat(
            new ProcessBuilder("tar", "xzf", archive.toString(), "-C", directory.toString())
                .start()
                .waitFor())
        .isZero();
    return directory.resolve(name);
  }
}
