package io.lake.table.internal.lookup;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.RowCursor;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class SpooledRowsTest {
  private static final int KEYS = 5000;

  private final Random random = new Random(7);

  @Test
  void twoGroupsOutgrowTheHeapInOneSpool() throws IOException {
    try (RowSpool spool = new RowSpool()) {
      List<SpooledRows> groups = List.of(new SpooledRows(spool), new SpooledRows(spool));
      List<Map<String, String>> models = List.of(new HashMap<>(), new HashMap<>());
      for (int round = 0; round < 10; round++) {
        SpooledRows rows = groups.get(round % 2);
        Map<String, String> model = models.get(round % 2);
        rows.putAll(new Changes(model, 8 << round));
        Map<String, String> found = new HashMap<>();
        for (int key = 0; key < KEYS; key++) {
          for (RowSpool.Entry entry : rows.get(Bytes.utf8("k" + key))) {
            found.merge(
                "k" + key, entry.row() == null ? "" : entry.row().toString(), String::concat);
          }
        }
        assertThat(found).isEqualTo(model);
      }
      assertThat(groups.get(0).bytes() + groups.get(1).bytes()).isEqualTo(spool.size());
    }
  }

  /** Random changes, which it also makes to a model. An empty row is a delete. */
  private final class Changes implements RowCursor {
    private final Map<String, String> model;
    private int left;
    private String key = "";

    Changes(Map<String, String> model, int count) {
      this.model = model;
      this.left = count;
    }

    @Override
    public boolean next() {
      if (left-- == 0) {
        return false;
      }
      key = "k" + random.nextInt(KEYS);
      model.put(key, random.nextInt(4) == 0 ? "" : "v" + random.nextInt());
      return true;
    }

    @Override
    public boolean isDelete() {
      return model.get(key).isEmpty();
    }

    @Override
    public Bytes key() {
      return Bytes.utf8(key);
    }

    @Override
    public Bytes logPosition() {
      return Bytes.NONE;
    }

    @Override
    public Bytes commitTime() {
      return new Bytes();
    }

    @Override
    public Bytes row() {
      return Bytes.utf8(model.get(key));
    }

    @Override
    public void close() {}
  }
}
