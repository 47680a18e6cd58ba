package io.lake.ingest;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lake.ingest.input.MessageSchemas;
import io.lake.ingest.schema.ColumnFormats;
import io.lake.ingest.schema.SchemaText;
import io.lake.ingest.schema.TextFormats;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.api.common.ExecutionConfig;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.state.DefaultOperatorStateBackendBuilder;
import org.apache.flink.runtime.state.OperatorStateBackend;
import org.apache.flink.runtime.state.StateInitializationContextImpl;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DecodeMessagesTest {
  @TempDir Path table;

  @Test
  void offsetsAreRestoredOnlyIntoTheTopicThatTheyWereTakenIn() throws Exception {
    try (OperatorStateBackend state =
        new DefaultOperatorStateBackendBuilder(
                getClass().getClassLoader(),
                new ExecutionConfig(),
                false,
                List.of(),
                new CloseableRegistry())
            .build()) {
      state
          .getListState(
              new ListStateDescriptor<>(
                  "offsets-v1", Types.<Tuple2<String, Long>>TUPLE(Types.STRING, Types.LONG)))
          .add(Tuple2.of("kafka:first/orders/0", 7L));

      restore(state, "first", "orders");
      assertThatThrownBy(() -> restore(state, "second", "orders"))
          .hasMessageContaining("without a savepoint");
      assertThatThrownBy(() -> restore(state, "first", "order"))
          .hasMessageContaining("without a savepoint");
    }
  }

  private void restore(OperatorStateBackend state, String identity, String name) throws Exception {
    SourceRequest source =
        new SourceRequest(
            "kafka://127.0.0.1:1/" + name,
            null,
            null,
            null,
            new MessageSchemas(null, null),
            Map.of());
    IngestPlan plan =
        new IngestPlan(
            DryLoad.NO_SETTINGS,
            ColumnFormats.of(new TextFormats(null, TextFormats.Numbers.PLAIN)),
            new AllowedChanges(
                AllowedChanges.Columns.GIVEN,
                List.of(),
                List.of(),
                List.of(),
                Set.of(),
                Set.of(),
                List.of(),
                List.of()),
            false,
            SchemaText.parse("id INT"),
            List.of(),
            null,
            List.of(),
            null,
            List.of(),
            List.of(),
            false);
    new DecodeMessages(
            new KafkaTopic(source, name, identity, 1),
            new GrowingPlan.Seed(new DryLoad().request(source, table), plan, "job"),
            Map.of())
        .initializeState(new StateInitializationContextImpl(1L, state, null, List.of(), List.of()));
  }
}
