package io.lake.cli;

import static io.lake.cli.Run.lake;
import static io.lake.cli.Run.rows;
import static io.lake.cli.SampleTable.FIRST;
import static io.lake.cli.SampleTable.LATEST;
import static io.lake.cli.SampleTable.contents;
import static org.assertj.core.api.Assertions.assertThat;

import io.lake.table.internal.journal.Transaction;
import io.lake.table.internal.owner.Holders;
import io.lake.table.internal.owner.TableOwner;
import io.lake.table.spi.location.TableLocation;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MaintenanceTest {
  private static Path sample;
  private Path table;
  private String first;
  private String second;

  @BeforeAll
  static void writeSample(@TempDir Path directory) throws IOException {
    sample = SampleTable.write(directory.resolve("t"));
  }

  @BeforeEach
  void copySample(@TempDir Path directory) throws IOException {
    table = SampleTable.copy(sample, directory.resolve("t"));
    first = SampleTable.commits(table).get(0);
    second = SampleTable.commits(table).get(1);
  }

  @Test
  void filesListsTheSnapshotsFiles() throws IOException {
    List<String> lines = run("files", "--format", "csv").lines();

    assertThat(lines.get(0)).isEqualTo("partition,file_id,kind,instant,bytes,records,path");
    List<String> summaries = new ArrayList<>();
    for (String line : lines.subList(1, lines.size())) {
      String[] cells = line.split(",", -1);
      assertThat(table.resolve(cells[6])).hasSize(Long.parseLong(cells[4]));
      summaries.add(cells[0] + " " + cells[2] + " " + cells[5]);
    }
    assertThat(summaries).containsExactly("p=a base 2", "p=a log 2", "p=b base 1", "p=b log 1");
    assertThat(run("files", "--as-of", first, "--format", "jsonl").lines())
        .hasSize(2)
        .allMatch(line -> line.contains(first));
  }

  @Test
  void statsSumsThemUp() {
    assertThat(run("stats", "--rows", "--format", "jsonl").succeeded().out().replace('"', '\''))
        .contains(
            "'rows':3",
            "'partitions':2",
            "'file_groups':2",
            "'base_files':2",
            "'log_files':2",
            "'oldest_log':'" + second,
            "'savepoints':0");
    assertThat(run("stats").lines())
        .anyMatch(line -> line.matches("log_files +2"))
        .noneMatch(line -> line.startsWith("rows"));
  }

  @Test
  void compactBringsBaseFilesUpToDate() {
    assertThat(rows(table, "--read-optimized")).isEqualTo(FIRST);

    assertThat(run("compact").succeeded().out()).startsWith("Wrote 2 base files");

    assertThat(rows(table, "--read-optimized")).isEqualTo(LATEST);
    assertThat(run("compact").lines()).containsExactly("Nothing to compact.");
    assertSoundWith(LATEST);
  }

  @Test
  void cleanDeletesOnlyWhatIsOlderThanTheRetention() throws IOException {
    run("compact").succeeded();
    assertThat(run("clean").lines()).isEmpty();
    assertThat(run("clean", "--retention", "1h").lines()).isEmpty();
    assertThat(rows(table, "--as-of", first)).isEqualTo(FIRST);

    assertThat(deleteAsForetold("clean", "--retention", "0s")).hasSize(4);

    run("read", "--as-of", first).failedWith("has been cleaned");
    run("rollback").failedWith("have been cleaned");
    assertSoundWith(LATEST);
  }

  @Test
  void restoreReturnsToASavepointThatCleaningSpared() throws IOException {
    assertThat(run("savepoint", "create", "--instant", first).lines()).containsExactly(first);
    run("compact").succeeded();
    assertThat(run("clean", "--retention", "0s").lines()).isNotEmpty();

    assertThat(deleteAsForetold("restore", "--instant", first)).hasSize(2);

    assertSoundWith(FIRST);
    assertThat(run("restore", "--instant", first).lines()).isEmpty();
    // The delete at version 5 is undone with its tombstone.
    SampleTable.ingest(table, "2,b,3,false\n").succeeded();
    assertSoundWith(List.of(FIRST.get(0), "{'id':2,'p':'b','v':3}", FIRST.get(2)));
  }

  @Test
  void aSavepointProtectsItsCommitUntilItIsDeleted() {
    assertThat(run("savepoint").lines()).containsExactly(second);
    assertThat(run("savepoint", "list", "--format", "jsonl").lines())
        .singleElement()
        .asString()
        .contains(second);
    run("rollback").failedWith("would destroy the savepoint at " + second);

    run("savepoint", "delete", "--instant", second).succeeded();

    assertThat(run("savepoint", "list", "--format", "jsonl").lines()).isEmpty();
    run("restore", "--instant", second).failedWith("no savepoint");
    run("rollback").succeeded();
    assertSoundWith(FIRST);
  }

  @Test
  void rollbackUndoesOneCommitAndTheCompactionAfterIt() throws IOException {
    run("compact").succeeded();
    run("rollback", "--instant", first).failedWith("only the newest commit, " + second);

    assertThat(deleteAsForetold("rollback", "--instant", second)).hasSize(4);

    assertSoundWith(FIRST);
    run("rollback", "--instant", second).failedWith("only the newest commit, " + first);
    run("rollback").succeeded();
    assertSoundWith(List.of());
    run("rollback").failedWith("no commit to roll back");
  }

  @Test
  void refusesBadArguments() {
    run("clean", "--retention", "soon").failedWith("--retention", "soon");
    run("clean", "--retention", "-1h").failedWith("--retention");
    run("restore", "--instant", "yesterday").failedWith("is not an instant");
    run("savepoint", "--instant", "20200101000000000").failedWith("not a completed commit");
    run("savepoint", "delete").failedWith("--instant");
    run("savepoint", "drop").failedWith("drop");
    lake("compact", "--table", table.resolve("none")).failedWith("none");
    assertThat(table.resolve("none")).doesNotExist();
    assertSoundWith(LATEST);
  }

  @Test
  void changesAreRefusedWithTheNameOfTheWriter() throws Exception {
    run("savepoint", "--instant", first).succeeded();
    List<Callable<Run>> changes =
        List.of(
            () -> run("compact"),
            () -> run("clean", "--retention", "0s"),
            () -> run("savepoint"),
            () -> run("savepoint", "delete", "--instant", first),
            () -> run("restore", "--instant", first),
            () -> run("rollback"));
    // All at once, as each waits to see the lease renewed.
    ExecutorService threads = Executors.newCachedThreadPool();
    try (TableOwner job =
        TableOwner.takeOver(
            TableLocation.of(table.toString()).open(),
            Holders.inThisProcess("job", "the job 'orders'"),
            Clock.systemUTC())) {
      for (Future<Run> change : threads.invokeAll(changes)) {
        change.get().failedWith("is being written by the job 'orders'");
      }
      assertThat(run("rollback", "--dry-run").lines()).hasSize(2);
      assertThat(run("savepoint", "list").succeeded().out()).contains(first);
      assertSoundWith(LATEST);
      // It would throw had any of them fenced the job.
      job.publish(new Transaction());
    } finally {
      threads.shutdown();
    }
  }

  /** Checks that a dry run changes no byte, and lists the data files that the real run deletes. */
  private List<String> deleteAsForetold(String... command) throws IOException {
    Map<String, ByteBuffer> before = contents(table);
    List<String> foretold =
        run(Stream.concat(Stream.of(command), Stream.of("--dry-run")).toArray(String[]::new))
            .lines();
    assertThat(contents(table)).isEqualTo(before);

    assertThat(run(command).lines()).containsExactlyInAnyOrderElementsOf(foretold);

    before.keySet().removeAll(contents(table).keySet());
    assertThat(before.keySet().stream().filter(path -> !path.startsWith(".hoodie/")))
        .containsExactlyInAnyOrderElementsOf(foretold);
    return foretold;
  }

  private void assertSoundWith(List<String> expected) {
    assertThat(rows(table)).isEqualTo(expected);
    assertThat(run("verify").lines()).containsExactly("No problems found.");
  }

  private Run run(String... command) {
    return lake(Stream.concat(Stream.of(command), Stream.of("--table", table)).toArray());
  }
}
