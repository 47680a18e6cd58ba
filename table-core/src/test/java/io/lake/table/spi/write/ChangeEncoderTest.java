package io.lake.table.spi.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lake.table.internal.key.EncodedRow;
import io.lake.table.internal.key.PartitionPaths;
import io.lake.table.spi.data.Bytes;
import io.lake.table.spi.data.KeyHash;
import io.lake.table.spi.table.TableDefinition;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.junit.jupiter.api.Test;

class ChangeEncoderTest {
  private static final Schema SCHEMA =
      EncodedRow.schema("v string?, id long, region string?, ts long?, gone boolean?");
  private static final TableDefinition GLOBAL =
      TableDefinition.of("t", SCHEMA, List.of("id"), List.of("region"), "ts");

  private final ChangeEncoder global = new ChangeEncoder(GLOBAL);
  private final ChangeEncoder perPartition =
      new ChangeEncoder(GLOBAL.withIndexScope(TableDefinition.IndexScope.PARTITION));

  @Test
  void anUpsertCarriesAllThatTheWriterNeeds() {
    EncodedRow row = row("x", 7L, "eu", 1L, false);

    Change change = row.upsert(global);

    assertThat(change.isDelete()).isFalse();
    assertThat(change.key()).hasToString("7");
    assertThat(change.partition()).hasToString("region=eu");
    assertThat(change.ordering().copy()).asHexString().isEqualTo("8000000000000001");
    assertThat(change.row().copy()).isEqualTo(row.bytes().copy());
    assertThat(hashOf(change)).isEqualTo(KeyHash.of(Bytes.utf8("7")));
  }

  @Test
  void theShardOfEncodedBytesIsThatOfTheHash() {
    for (long id = 0; id < 2000; id++) {
      EncodedRow row = row("x", id, "eu", 1L, false);
      assertThat(Change.shardOf(global.upsert(row.bytes(), row.offsets())))
          .isEqualTo(KeyHash.of(Bytes.utf8(Long.toString(id))).shard());
    }
  }

  @Test
  void aNullOrderingValueFailsARowAndMakesADeleteKeyOnly() {
    assertThatThrownBy(() -> row("x", 7L, "eu", null, null).upsert(global))
        .hasMessageContainingAll("'ts' is null", "key '7'");
    assertThat(row(null, 7L, null, null, null).delete(global).isUnordered()).isTrue();
    assertThat(row(null, 7L, null, 0L, null).delete(global).isUnordered()).isFalse();
  }

  @Test
  void aGlobalDeleteIgnoresThePartition() {
    assertThat(global.deleteColumns()).containsExactly(1, 3);
    assertThat(hashOf(row(null, 7L, "", 1L, null).delete(global)))
        .isEqualTo(hashOf(row("x", 7L, "eu", 1L, null).upsert(global)));
  }

  @Test
  void underPartitionScopeThePartitionIsPartOfTheIdentity() {
    KeyHash inEurope = hashOf(row("x", 7L, "eu", 1L, null).upsert(perPartition));

    assertThat(hashOf(row(null, 7L, "eu", null, null).delete(perPartition))).isEqualTo(inEurope);
    assertThat(hashOf(row("x", 7L, "us", 1L, null).upsert(perPartition))).isNotEqualTo(inEurope);
  }

  @Test
  void underPartitionScopeOnlyAWholeRowDeletesFromTheDefaultPartition() {
    assertThat(perPartition.deleteColumns()).containsExactly(0, 1, 2, 3);
    assertThat(row("x", 7L, null, 1L, null).delete(perPartition).partition())
        .hasToString("region=" + PartitionPaths.DEFAULT_PARTITION);
    assertThatThrownBy(() -> row(null, 7L, null, 1L, true).delete(perPartition))
        .hasMessageContainingAll("'region'", "must name one");
  }

  @Test
  void aRowThatHudiReadsAsADeleteIsOne() {
    Schema schema = EncodedRow.schema("id long, _hoodie_is_deleted boolean?");
    ChangeEncoder encoder =
        new ChangeEncoder(TableDefinition.of("t", schema, List.of("id"), List.of(), null));

    assertThat(EncodedRow.of(schema, 1L, true).upsert(encoder).isDelete()).isTrue();
    assertThat(EncodedRow.of(schema, 1L, false).upsert(encoder).isDelete()).isFalse();
    assertThat(EncodedRow.of(schema, 1L, null).upsert(encoder).isDelete()).isFalse();
  }

  @Test
  void refusesWhatIsTooLarge() {
    EncodedRow small = row("x", 7L, "eu", 1L, null);
    byte[] huge = Arrays.copyOf(small.bytes().array(), ChangeEncoder.MAX_ROW_BYTES + 1);
    assertThatThrownBy(() -> global.upsert(Bytes.of(huge), small.offsets()))
        .hasMessageContainingAll("key '7'", "64 MB");

    ChangeEncoder byText =
        new ChangeEncoder(TableDefinition.of("t", SCHEMA, List.of("id"), List.of(), "v"));
    assertThatThrownBy(() -> row("x".repeat(4097), 7L, null, null, null).upsert(byText))
        .hasMessageContainingAll("'v'", "4096");
  }

  @Test
  void orderingBytesSortAsTheirValuesDo() {
    assertAscending("int", Integer.MIN_VALUE, -1, 0, 1, Integer.MAX_VALUE);
    assertAscending("long", Long.MIN_VALUE, -256L, -1L, 0L, 255L, 256L, Long.MAX_VALUE);
    assertAscending("boolean", false, true);
    assertAscending("float", Float.NEGATIVE_INFINITY, -1.5f, 0f, Float.MIN_VALUE, Float.NaN);
    assertAscending(
        "double", -1e300, -1.0, -Double.MIN_VALUE, 0.0, 2.0, Double.POSITIVE_INFINITY, Double.NaN);
    assertAscending("string", "", "10", "9", "a", "ab", "z", "é", "😀");
    assertAscending(
        "decimal", decimals("-9999999.99", "-1.29", "-0.01", "0.00", "1.27", "1.28", "9999999.99"));
    assertAscending("bigdecimal", decimals("-" + "9".repeat(38), "-1", "0", "128", "9".repeat(38)));
    assertAscending("bytesdecimal", decimals("-1E19", "-1E-10", "0", "127E-10", "128E-10", "1E19"));
  }

  private static void assertAscending(String type, Object... values) {
    Schema schema = EncodedRow.schema("id int, o " + type);
    ChangeEncoder encoder =
        new ChangeEncoder(TableDefinition.of("t", schema, List.of("id"), List.of(), "o"));
    for (int i = 1; i < values.length; i++) {
      Bytes lesser = EncodedRow.of(schema, 1, values[i - 1]).upsert(encoder).ordering();
      Bytes greater = EncodedRow.of(schema, 1, values[i]).upsert(encoder).ordering();
      assertThat(lesser.compare(greater.copy()))
          .as("%s < %s", values[i - 1], values[i])
          .isNegative();
    }
  }

  private static Object[] decimals(String... values) {
    return Stream.of(values).map(BigDecimal::new).toArray();
  }

  private static EncodedRow row(Object... values) {
    return EncodedRow.of(SCHEMA, values);
  }

  private static KeyHash hashOf(Change change) {
    return new KeyHash(change.hashHigh(), change.hashLow());
  }
}
