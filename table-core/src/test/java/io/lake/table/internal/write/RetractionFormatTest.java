package io.lake.table.internal.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lake.table.internal.storage.DamagedFileException;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.write.Change;
import io.lake.table.testing.MemoryStorage;
import java.io.IOException;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;

class RetractionFormatTest {
  private static final String HASH = "0100000000000000" + "0200000000000000";

  /** Key a in partition p with the ordering value 9, and key b with nothing else. */
  private static final String VERSION_1 =
      "4c4b525401" + HASH + "0261" + "0270" + "010239" + HASH + "0262" + "00" + "00";

  private final MemoryStorage storage = new MemoryStorage();

  @Test
  void readsAndWritesVersionOne() throws IOException {
    List<byte[]> deletes = RetractionFormat.read(storage, commit(VERSION_1));

    Change first = new Change().wrap(Bytes.of(deletes.get(0)));
    assertThat(first.hash()).isEqualTo(new KeyHash(1, 2));
    assertThat(first.key() + " " + first.partition() + " " + first.ordering()).isEqualTo("a p 9");
    assertThat(new Change().wrap(Bytes.of(deletes.get(1))).isUnordered()).isTrue();
    assertThat(HexFormat.of().formatHex(RetractionFormat.encode(deletes))).isEqualTo(VERSION_1);
  }

  @Test
  void refusesALaterVersionAndAMissingFile() throws IOException {
    RetractionFile later = commit("4c4b525402");
    assertThatThrownBy(() -> RetractionFormat.read(storage, later))
        .isInstanceOf(DamagedFileException.class)
        .hasMessageContaining("version 2");

    storage.delete(later.path());
    assertThatThrownBy(() -> RetractionFormat.read(storage, later)).hasMessageContaining("missing");
  }

  private RetractionFile commit(String hex) throws IOException {
    byte[] content = HexFormat.of().parseHex(hex);
    RetractionFile file = RetractionFormat.describe("f", content);
    storage.write(file.path(), content);
    return file;
  }
}
