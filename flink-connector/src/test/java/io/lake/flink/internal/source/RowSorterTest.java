package io.lake.flink.internal.source;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.table.spi.data.Bytes;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RowSorterTest {
  @ParameterizedTest
  @ValueSource(longs = {1_000, 1_000_000})
  void givesTheLeastRowAndKeepsTiesInOrderWithAnyMemory(long memory) throws IOException {
    Random random = new Random(7);
    TreeMap<Integer, Deque<String>> model = new TreeMap<>();
    try (RowSorter sorter = new RowSorter(memory)) {
      for (int step = 0; step < 1000 || !model.isEmpty(); step++) {
        if (step < 1000 && (model.isEmpty() || random.nextInt(3) > 0)) {
          int key = random.nextInt(256);
          boolean delete = random.nextBoolean();
          sorter.add(new byte[] {(byte) key}, Bytes.utf8("row " + step).copy(), delete);
          model.computeIfAbsent(key, unused -> new ArrayDeque<>()).add("row " + step + delete);
        } else {
          RowSorter.Item least = sorter.peek();
          assertThat(sorter.remove()).isSameAs(least);
          assertThat(Bytes.of(least.row()).toString() + least.delete())
              .isEqualTo(model.firstEntry().getValue().remove());
          model.values().removeIf(Deque::isEmpty);
        }
      }
      assertThat(sorter.peek()).isNull();
    }
  }
}
