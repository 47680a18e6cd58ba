package io.lake.table.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.storage.Storage.InputFile;
import io.lake.table.spi.table.Job;
import java.io.EOFException;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.NoSuchFileException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What every {@link Storage} promises. */
public abstract class StorageContract {
  private static final byte[] ONE = {1};
  private static final byte[] TWO = {2, 2};

  protected Storage storage;

  /** Storage for a table that does not exist yet. */
  protected abstract Storage newStorage() throws Exception;

  @BeforeEach
  void open() throws Exception {
    storage = newStorage();
  }

  @Test
  void whatIsMissingIsEmptyOrAnError() throws IOException {
    assertThat(storage.list("")).isEmpty();
    assertThat(storage.list("a/b")).isEmpty();
    assertThat(storage.exists("a")).isFalse();
    assertThat(storage.move("a", "b")).isFalse();
    storage.delete("a");
    storage.deleteTree("a");
    assertThatThrownBy(() -> storage.read("a")).isInstanceOf(NoSuchFileException.class);
    assertThatThrownBy(() -> storage.openUncached("a").length())
        .isInstanceOf(NoSuchFileException.class);
  }

  @Test
  void listsChildrenOnly() throws IOException {
    storage.write("a/x", ONE);
    storage.write("a/.hidden", TWO);
    storage.write("a/b/c/y", ONE);
    storage.write("ab", ONE);
    assertThat(
            storage.list("a").stream()
                .map(child -> child.name() + (child.directory() ? "/" : ":" + child.length())))
        .containsExactlyInAnyOrder("x:1", ".hidden:2", "b/");
    assertThat(storage.list(""))
        .extracting(Storage.Child::name)
        .containsExactlyInAnyOrder("a", "ab");
  }

  @ParameterizedTest(name = "uncached: {0}")
  @ValueSource(booleans = {false, true})
  void readsByPositionAndNeverPastTheEnd(boolean uncached) throws IOException {
    byte[] content = new byte[700_000];
    new Random(1).nextBytes(content);
    try (OutputStream out = uncached ? storage.createUncached("a/big") : storage.create("a/big")) {
      out.write(content, 0, 5);
      out.write(content, 5, content.length - 5);
    }
    assertThat(storage.read("a/big")).isEqualTo(content);
    try (InputFile file = uncached ? storage.openUncached("a/big") : storage.open("a/big")) {
      assertThat(file.length()).isEqualTo(content.length);
      byte[] part = new byte[300_010];
      for (int position : new int[] {400_000, 0, 123}) {
        file.readFully(position, part, 10, 300_000);
        assertThat(Arrays.equals(part, 10, 300_010, content, position, position + 300_000))
            .isTrue();
      }
      assertThatThrownBy(() -> file.readFully(699_999, part, 0, 2))
          .isInstanceOf(EOFException.class);
    }
    storage.write("empty", new byte[0]);
    assertThat(storage.read("empty")).isEmpty();
  }

  @Test
  void createsAFileOnce() throws IOException {
    assertThat(storage.createIfAbsent("a/x", ONE)).isTrue();
    assertThat(storage.createIfAbsent("a/x", ONE)).isFalse();
    assertThat(storage.createIfAbsent("a/x", TWO)).isFalse();
    assertThat(storage.read("a/x")).isEqualTo(ONE);
    assertThat(storage.list("a")).extracting(Storage.Child::name).containsExactly("x");
    assertThat(storage.list("a/x")).isEmpty();
  }

  @Test
  void listsEveryFileAtOnceAndForgetsDeletedOnes() throws IOException {
    for (int i = 0; i < 45; i++) {
      storage.write("many/" + i, ONE);
    }
    assertThat(storage.list("many")).hasSize(45).doesNotHaveDuplicates();
    storage.delete("many/7");
    assertThat(storage.list("many")).hasSize(44);
    storage.deleteTree("many");
    assertThat(storage.list("many")).isEmpty();
    assertThat(storage.exists("many/8")).isFalse();
  }

  @Test
  void streamsALargeFileAndFinishesAMoveThatLeftBothCopies() throws IOException {
    byte[] content = new byte[9_000_000];
    new Random(2).nextBytes(content);
    storage.write("placed", content);
    try (OutputStream out = storage.create("staged")) {
      for (int from = 0; from < content.length; from += 100_000) {
        out.write(content, from, 100_000);
      }
    }
    assertThat(storage.move("staged", "placed")).isTrue();
    assertThat(storage.exists("staged")).isFalse();
    assertThat(Arrays.equals(storage.read("placed"), content)).isTrue();
  }

  @Test
  void aJobWritesFailsRecoversCompactsAndCleans() throws IOException {
    runJob(storage);
  }

  protected static void runJob(Storage storage) throws IOException {
    Batches input = new Batches(5);
    ManualClock clock = new ManualClock();
    Duration minute = Duration.ofMinutes(1);
    Job.Services settings = new Job.Services(true, minute, minute, minute, 1 << 20, 0);
    WatchedStorage dying = new WatchedStorage(storage);
    TestJob.Checkpoint completed;
    try (TestJob job = new TestJob("job", dying, clock, settings, input, null)) {
      job.commitBatch();
      job.write();
      TestJob.Checkpoint second = job.barrier();
      completed = second;
      job.write();
      job.barrier();
      // It dies with the commit's logs in place and its instant not.
      dying.watch(
          call -> {
            if (call.operation().equals("move") && call.path().endsWith(".deltacommit")) {
              throw new IOException("The process is gone.");
            }
          });
      assertThatThrownBy(() -> job.notifyComplete(second)).hasMessageContaining("gone");
    }
    assertThat(TableRows.of(storage)).isEqualTo(input.after(1));
    try (TestJob job = new TestJob("job", storage, clock, settings, input, completed)) {
      assertThat(TableRows.of(storage)).isEqualTo(input.after(2));
      job.commitBatch();
      assertThat(storage.list("part=p0")).anyMatch(file -> file.name().contains(".log."));
      for (int round = 0; round < 2; round++) {
        clock.advance(Duration.ofHours(1));
        job.notifyComplete(job.barrier());
        job.maintain();
      }
      job.finish();
    }
    assertThat(TableRows.of(storage)).isEqualTo(input.after(3));
    assertThat(TableRows.inBaseFiles(storage)).isEqualTo(input.after(3));
    assertThat(storage.list("part=p0")).noneMatch(file -> file.name().contains(".log."));
  }

  @Test
  void oneOfManyCreatesAFile() throws Exception {

    ExecutorService threads = Executors.newFixedThreadPool(8);
    try {
      for (int round = 0; round < 5; round++) {
        String path = "race/" + round;
        List<Callable<Boolean>> rivals =
            IntStream.range(0, 8)
                .<Callable<Boolean>>mapToObj(
                    rival -> () -> storage.createIfAbsent(path, new byte[] {(byte) rival}))
                .toList();
        List<Boolean> won = new ArrayList<>();
        for (Future<Boolean> outcome : threads.invokeAll(rivals)) {
          won.add(outcome.get());
        }
        assertThat(won).containsOnlyOnce(true);
        assertThat(storage.read(path)).containsExactly(won.indexOf(true));
      }
      assertThat(storage.list("race")).hasSize(5);
    } finally {
      threads.shutdown();
    }
  }

  @Test
  void replacesAndMovesWholeFiles() throws IOException {
    storage.replace("a/x", ONE);
    storage.replace("a/x", TWO);
    assertThat(storage.read("a/x")).isEqualTo(TWO);
    storage.write("b/y", ONE);
    assertThat(storage.move("a/x", "b/y")).isTrue();
    assertThat(storage.move("a/x", "b/y")).isFalse();
    assertThat(storage.move("b/y", "c/d/z")).isTrue();
    assertThat(storage.read("c/d/z")).isEqualTo(TWO);
    assertThat(storage.exists("b/y")).isFalse();
  }

  @Test
  void deletesATreeAndNotItsNamesakes() throws IOException {
    for (String path : List.of("s/1/a", "s/1/b/c", "s/10/a")) {
      storage.write(path, ONE);
    }
    storage.deleteTree("s/1");
    assertThat(storage.list("s/1")).allMatch(Storage.Child::directory);
    assertThat(storage.list("s/1/b")).isEmpty();
    assertThat(storage.read("s/10/a")).isEqualTo(ONE);
  }

  @Test
  void namesAreText() throws IOException {
    for (String name : List.of("a b+c", "100%25", "d=x%3Ay", "日本語", "a&b;c,(d)")) {
      storage.write("staged", ONE);
      assertThat(storage.move("staged", "names/" + name + "/file")).isTrue();
      assertThat(storage.list("names")).extracting(Storage.Child::name).contains(name);
      assertThat(storage.read("names/" + name + "/file")).isEqualTo(ONE);
    }
  }
}
