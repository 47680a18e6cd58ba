package io.lake.ingest;

import io.lake.LakeException;
import io.lake.ingest.input.MessageRecords;
import io.lake.ingest.input.RecordSource;
import io.lake.ingest.input.SourceFormat;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.avro.Schema;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.api.java.tuple.Tuple4;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.KafkaSourceBuilder;
import org.apache.flink.connector.kafka.source.enumerator.initializer.OffsetsInitializer;
import org.apache.flink.connector.kafka.source.reader.deserializer.KafkaRecordDeserializationSchema;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.Either;
import org.apache.flink.util.Collector;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetResetStrategy;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** A topic, through Flink's Kafka source. Each partition's position is its next offset. */
final class KafkaInput implements Input {
  static final String SCHEME = "kafka://";

  private final IngestRequest request;
  private final @Nullable SourceFormat format;
  private final KafkaTopic topic;
  private final Map<String, String> positions;
  private final Map<Integer, Long> starts;
  private final Map<Integer, Long> ends;
  private final boolean empty;
  private final List<RecordSource> samples;

  KafkaInput(IngestRequest request, Map<String, String> positions, Reporter reporter)
      throws IOException {
    this.request = request;
    this.format = request.source().format();
    if (format == SourceFormat.AVRO && request.source().schemas().isEmpty()) {
      throw new LakeException(
          "Avro messages need their schema. Give --avro-schema or --schema-registry.");
    }
    this.topic = KafkaTopic.find(request.source());
    this.positions = positions;
    this.ends = topic.ends();
    this.starts = topic.starts(positions, ends, reporter);
    List<ConsumerRecord<byte[], byte[]>> messages = topic.sample(starts, ends);
    this.empty = messages.isEmpty();
    // A transform needs the source's columns even when there is nothing to read.
    this.samples =
        samplesOf(
            topic,
            messages.isEmpty() && request.transform() != null
                ? topic.sample(Map.of(), ends)
                : messages);
  }

  /** The messages of one partition from an offset on, as many as a sample takes. */
  static List<RecordSource> samplesFrom(KafkaTopic topic, int partition, long offset)
      throws IOException {
    Map<Integer, Long> ends = topic.ends();
    return samplesOf(
        topic,
        topic.sample(
            Map.of(partition, offset),
            Map.of(partition, ends.getOrDefault(partition, offset + 1))));
  }

  /** One for each Avro schema, since that gives the types. */
  private static List<RecordSource> samplesOf(
      KafkaTopic topic, List<ConsumerRecord<byte[], byte[]>> messages) throws IOException {
    SourceRequest source = topic.source();
    Map<Optional<Schema>, List<ConsumerRecord<byte[], byte[]>>> bySchema = new LinkedHashMap<>();
    for (ConsumerRecord<byte[], byte[]> message : messages) {
      Optional<Schema> schema =
          source.format() == SourceFormat.AVRO
              ? source.schemas().of(valueOf(message))
              : Optional.empty();
      bySchema.computeIfAbsent(schema, unused -> new ArrayList<>()).add(message);
    }
    return bySchema.entrySet().stream()
        .map(alike -> sampleOf(topic, alike.getValue(), alike.getKey().orElse(null)))
        .toList();
  }

  private static RecordSource sampleOf(
      KafkaTopic topic, List<ConsumerRecord<byte[], byte[]>> messages, @Nullable Schema schema) {
    return settings -> {
      MessageRecords records =
          new MessageRecords(topic.source().format(), topic.source().schemas(), schema);
      for (ConsumerRecord<byte[], byte[]> message : messages) {
        records.offer(() -> topic.place(message.partition(), message.offset()), valueOf(message));
      }
      return records.rows(settings);
    };
  }

  private static byte[] valueOf(ConsumerRecord<byte[], byte[]> message) {
    return Objects.requireNonNullElse(message.value(), new byte[0]);
  }

  @Override
  public List<RecordSource> samples() {
    return samples;
  }

  @Override
  public boolean isEmpty() {
    return empty;
  }

  @Override
  public Map<String, String> remembered() {
    return topic.blanks(starts, ends);
  }

  @Override
  public boolean marksDeletes() {
    return format == SourceFormat.DEBEZIUM_JSON;
  }

  @Override
  public DataStream<Either<Tuple2<RowData, Boolean>, Tuple2<String, String>>> read(
      StreamExecutionEnvironment flink, GrowingPlan.Seed seed) {
    KafkaSourceBuilder<Tuple4<Integer, Long, byte[], Long>> source =
        KafkaSource.<Tuple4<Integer, Long, byte[], Long>>builder()
            .setProperties(topic.clientSettings())
            .setTopics(topic.name())
            .setStartingOffsets(new Offsets(starts))
            .setDeserializer(new Undecoded());
    if (!request.source().isContinuous()) {
      source.setBounded(new Offsets(ends));
    }
    return flink
        .fromSource(source.build(), WatermarkStrategy.noWatermarks(), "Kafka " + topic.name())
        .uid("ingest-kafka")
        .flatMap(new DecodeMessages(topic, seed, positions), Input.itemType(seed.plan()))
        .name("Decode")
        .uid("ingest-decode");
  }

  @Override
  public String toString() {
    return "the topic " + topic.name();
  }

  /** These offsets, and the beginning of any other partition. */
  private record Offsets(Map<Integer, Long> offsets) implements OffsetsInitializer {
    @Override
    public Map<TopicPartition, Long> getPartitionOffsets(
        Collection<TopicPartition> partitions, PartitionOffsetsRetriever broker) {
      Map<TopicPartition, Long> all = new HashMap<>(broker.beginningOffsets(partitions));
      all.replaceAll((partition, first) -> offsets.getOrDefault(partition.partition(), first));
      return all;
    }

    /** Messages that expire unread fail the job. */
    @Override
    @SuppressWarnings("deprecation") // The connector's signature.
    public OffsetResetStrategy getAutoOffsetResetStrategy() {
      return OffsetResetStrategy.NONE;
    }
  }

  /** A message's partition, offset, value and timestamp. */
  private static final class Undecoded
      implements KafkaRecordDeserializationSchema<Tuple4<Integer, Long, byte[], Long>> {
    private static final long serialVersionUID = 1L;

    @Override
    public void deserialize(
        ConsumerRecord<byte[], byte[]> message,
        Collector<Tuple4<Integer, Long, byte[], Long>> out) {
      out.collect(
          Tuple4.of(message.partition(), message.offset(), valueOf(message), message.timestamp()));
    }

    @Override
    public TypeInformation<Tuple4<Integer, Long, byte[], Long>> getProducedType() {
      return Types.TUPLE(
          Types.INT, Types.LONG, PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO, Types.LONG);
    }
  }
}
