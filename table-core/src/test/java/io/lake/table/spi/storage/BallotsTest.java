package io.lake.table.spi.storage;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.table.testing.MemoryStorage;
import io.lake.table.testing.WatchedStorage;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Rivals create one file, and take their storage calls in turns that a seed decides. */
@Timeout(120)
class BallotsTest {
  private static final String PATH = "journal/1.entry";
  private static final int RIVALS = 3;

  /** A rival that makes one call each time that it is let. */
  private static final class Rival {
    final Semaphore turn = new Semaphore(0);
    final Semaphore waiting = new Semaphore(0);
    final FutureTask<Boolean> won;
    volatile boolean ended;

    Rival(MemoryStorage files, byte id, Set<Byte> written) {
      WatchedStorage storage = new WatchedStorage(files);
      storage.watch(
          new WatchedStorage.Watcher() {
            @Override
            public void before(WatchedStorage.Call call) {
              waiting.release();
              turn.acquireUninterruptibly();
            }

            @Override
            public void after(WatchedStorage.Call call) throws IOException {
              if (files.exists(PATH)) {
                written.add(files.read(PATH)[0]);
              }
            }
          });
      won =
          new FutureTask<>(
              () -> {
                try {
                  return Ballots.createIfAbsent(storage, PATH, new byte[] {id});
                } finally {
                  ended = true;
                  waiting.release();
                }
              });
      new Thread(won).start();
      waiting.acquireUninterruptibly();
    }

    void step(int calls) {
      for (int i = 0; i < calls && !ended; i++) {
        turn.release();
        waiting.acquireUninterruptibly();
      }
    }
  }

  @Test
  void exactlyOneWinsAndTheFileNeverChangesWhereverTheyPause() throws Exception {
    Set<Byte> winners = new HashSet<>();
    for (int seed = 0; seed < 200; seed++) {
      Random random = new Random(seed);
      MemoryStorage files = new MemoryStorage();
      Set<Byte> written = ConcurrentHashMap.newKeySet();
      List<Rival> rivals =
          IntStream.range(0, RIVALS).mapToObj(id -> new Rival(files, (byte) id, written)).toList();
      for (int turns = 0; turns < 5; turns++) {
        rivals.get(random.nextInt(RIVALS)).step(1 + random.nextInt(7));
      }
      // Each ends while the later ones stay paused, so none may wait for another.
      rivals.forEach(rival -> rival.step(Integer.MAX_VALUE));

      assertThat(written).as("contents with seed %d", seed).hasSize(1);
      for (int id = 0; id < RIVALS; id++) {
        assertThat(rivals.get(id).won.get())
            .as("seed %d", seed)
            .isEqualTo(written.contains((byte) id));
      }
      winners.addAll(written);
    }
    assertThat(winners).hasSize(RIVALS);
  }
}
