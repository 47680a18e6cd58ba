package io.lake.index.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.MalformedDataException;
import io.lake.table.spi.table.InstantTime;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.zip.CRC32C;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class BlobCodecTest {
  private final FileGroups groups = new FileGroups(ShardRange.ALL, 1);

  @ParameterizedTest
  @EnumSource(OrderingKind.class)
  void readsVersion1AndWhatItWritesFromIt(OrderingKind kind) throws IOException {
    Shard fixture = decode(kind, fixture(kind));
    Shard rewritten = decode(kind, new BlobCodec(kind, groups).encodeAll(fixture));

    for (Shard shard : List.of(fixture, rewritten)) {
      assertThat(shard.entries()).isEqualTo(4);
      assertThat(groups.at(shard.place(shard.find(1, 2))).id)
          .hasToString("p=a/lake-g0-p0-s0000-1023");
      assertThat(shard.place(shard.find(3, 4)))
          .isEqualTo(Place.tombstone(new InstantTime("20260101000059999")));
      assertThat(groups.at(shard.place(shard.find(5, 6))).id).hasToString("other-0");
      assertThat(shard.place(shard.find(7, -8))).isEqualTo(shard.place(shard.find(1, 2)));
      assertThat(shard.ordering(shard.find(7, -8), new Bytes()))
          .hasToString(kind == OrderingKind.NONE ? "" : "order-04");
    }
  }

  @Test
  void refusesAnotherVersionOrderingOrShard() throws IOException {
    byte[] blob = fixture(OrderingKind.NARROW);
    BlobCodec codec = new BlobCodec(OrderingKind.NARROW, groups);

    assertThatThrownBy(() -> decode(OrderingKind.WIDE, blob))
        .hasMessageContaining("another ordering field");
    assertThatThrownBy(() -> codec.decode(blob, 1, new Shard(OrderingKind.NARROW, Shard.Size.ZERO)))
        .hasMessageContaining("shard 0");
    blob[0] = 3;
    assertThatThrownBy(() -> decode(OrderingKind.NARROW, blob)).hasMessageContaining("version 3");
  }

  @ParameterizedTest
  @EnumSource(OrderingKind.class)
  void noticesEveryChangedByteAndEveryTruncation(OrderingKind kind) throws IOException {
    byte[] blob = fixture(kind);
    for (int i = 0; i < blob.length; i++) {
      byte[] flipped = blob.clone();
      flipped[i] ^= (byte) (1 << i % 8);
      for (byte[] damaged : List.of(flipped, Arrays.copyOf(blob, i))) {
        assertThatThrownBy(() -> decode(kind, damaged)).isInstanceOf(MalformedDataException.class);
      }
    }
  }

  @ParameterizedTest
  @EnumSource(OrderingKind.class)
  void nonsenseWithARightChecksumIsReadOrRefused(OrderingKind kind) throws IOException {
    byte[] blob = fixture(kind);
    int length = blob.length - Integer.BYTES;
    Random random = new Random(1);
    int refused = 0;
    for (int i = 0; i < 20_000; i++) {
      byte[] fuzzed = blob.clone();
      random
          .ints(1 + random.nextInt(3), 2, length)
          .forEach(at -> fuzzed[at] = (byte) random.nextInt());
      CRC32C crc = new CRC32C();
      crc.update(fuzzed, 0, length);
      ByteBuffer.wrap(fuzzed).order(ByteOrder.LITTLE_ENDIAN).putInt(length, (int) crc.getValue());
      try {
        Shard shard = decode(kind, fuzzed);
        assertThat(decode(kind, new BlobCodec(kind, groups).encodeAll(shard)).entries())
            .isEqualTo(shard.entries());
      } catch (MalformedDataException e) {
        refused++;
      }
    }
    assertThat(refused).isBetween(1000, 19_000);
  }

  @Test
  void theSerializerCarriesLargeBlobsAndDistrustsLengths() throws IOException {
    byte[] blob = new byte[3_000_000];
    new Random(1).nextBytes(blob);
    DataOutputSerializer out = new DataOutputSerializer(16);
    BlobSerializer.INSTANCE.serialize(blob, out);
    byte[] stored = out.getCopyOfBuffer();

    assertThat(BlobSerializer.INSTANCE.deserialize(new DataInputDeserializer(stored)))
        .isEqualTo(blob);
    for (int length : new int[] {-1, Integer.MAX_VALUE}) {
      ByteBuffer.wrap(stored).putInt(length);
      assertThatThrownBy(
              () -> BlobSerializer.INSTANCE.deserialize(new DataInputDeserializer(stored)))
          .isInstanceOf(IOException.class);
    }
  }

  private Shard decode(OrderingKind kind, byte[] blob) {
    return new BlobCodec(kind, groups).decode(blob, 0, new Shard(kind, Shard.Size.ZERO)).shard();
  }

  private byte[] fixture(OrderingKind kind) throws IOException {
    try (InputStream in =
        getClass()
            .getResourceAsStream("blob-v1-" + kind.name().toLowerCase(Locale.ROOT) + ".bin")) {
      return in.readAllBytes();
    }
  }
}
