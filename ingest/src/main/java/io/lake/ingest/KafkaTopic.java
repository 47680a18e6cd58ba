package io.lake.ingest;

import static java.util.Objects.requireNonNull;

import io.lake.LakeException;
import java.io.Serializable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/**
 * A topic that exists, and what is asked of its brokers before a job starts.
 *
 * @param id differs for a topic that was deleted and made again, whose offsets start anew
 */
record KafkaTopic(SourceRequest source, String name, String id, int partitions)
    implements Serializable {
  private static final Pattern LOCATION = Pattern.compile("kafka://([\\w.:,\\[\\]-]+)/([\\w.-]+)");
  private static final String RESET = "auto.offset.reset";
  private static final int TAIL = 16;
  private static final int SAMPLE_MESSAGES = 10_000;
  private static final long SAMPLE_BYTES = 64 << 20;
  private static final Duration SAMPLE_TIME = Duration.ofMinutes(1);

  static KafkaTopic find(SourceRequest source) {
    String name = parse(source).group(2);
    if (!source.kafka().getOrDefault(RESET, "none").matches("(?i)none|earliest")) {
      throw new LakeException(
          "A topic is read from its start and then from the table's position, so '"
              + RESET
              + "' can only be earliest or none.");
    }
    try (Admin admin = Admin.create(clientSettings(source))) {
      TopicDescription topic =
          requireNonNull(admin.describeTopics(List.of(name)).allTopicNames().get().get(name));
      return new KafkaTopic(source, name, topic.topicId().toString(), topic.partitions().size());
    } catch (ExecutionException | KafkaException e) {
      throw unreachable(source, e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw unreachable(source, e);
    }
  }

  /** A consumer goes on at its old offsets in a topic that has been made again, with no error. */
  void requireSame() {
    if (!find(source).id.equals(id)) {
      throw new SuppressRestartsException(
          new LakeException(
              "The topic "
                  + name
                  + " has been deleted and made again. To read it from its start, start the job again without a savepoint"
                  + (source.id() == null ? "." : ", and with a new --source-id.")));
    }
  }

  private static Matcher parse(SourceRequest source) {
    Matcher parts = LOCATION.matcher(source.location());
    if (!parts.matches()) {
      throw new LakeException(
          "Write a topic as kafka://host:port/topic, with commas between several brokers, and credentials as 'kafka.*' options.");
    }
    return parts;
  }

  private static LakeException unreachable(SourceRequest source, Exception failure) {
    return new LakeException(
        "Cannot read %s: %s Check the brokers, the topic and the 'kafka.*' options."
            .formatted(source, FlinkFailures.explain(failure)),
        failure);
  }

  Properties clientSettings() {
    return clientSettings(source);
  }

  private static Properties clientSettings(SourceRequest source) {
    Properties settings = new Properties();
    settings.setProperty("isolation.level", "read_committed");
    settings.setProperty("allow.auto.create.topics", "false");
    settings.putAll(source.kafka());
    settings.setProperty("bootstrap.servers", parse(source).group(1));
    settings.setProperty("enable.auto.commit", "false");
    settings.setProperty(RESET, "none");
    return settings;
  }

  String positionName(int partition) {
    return positionPrefix() + partition;
  }

  String positionPrefix() {
    return "kafka:" + Objects.requireNonNullElse(source.id(), id) + "/" + name + "/";
  }

  String place(int partition, long offset) {
    return "Topic " + name + ", partition " + partition + ", offset " + offset;
  }

  /**
   * What the table keeps beside its positions, which say nothing of a partition that has had no
   * message yet, nor of the offsets behind a last message that hold only a transaction's marker.
   */
  Map<String, String> blanks(Map<Integer, Long> starts, Map<Integer, Long> ends) {
    Map<Integer, Long> tails = new HashMap<>(starts);
    tails.replaceAll(
        (partition, start) -> Math.max(start, requireNonNull(ends.get(partition)) - TAIL));
    boolean whole =
        read(
            Map.copyOf(tails),
            ends,
            message -> {
              tails.put(message.partition(), message.offset() + 1);
              return true;
            });
    Map<String, String> blanks = new HashMap<>();
    starts.forEach(
        (partition, start) -> {
          long end = requireNonNull(ends.get(partition));
          blanks.put(
              blanksName(partition),
              start + "," + (whole ? requireNonNull(tails.get(partition)) : end) + "," + end);
        });
    return blanks;
  }

  private String blanksName(int partition) {
    return positionName(partition) + "/blanks";
  }

  /** A partition that has been added since the last run began at 0. */
  private long nextOffset(int partition, Map<String, String> positions) {
    // Nothing is unread before the first number, and no message is between the other two.
    long[] blanks =
        Stream.of(positions.getOrDefault(blanksName(partition), "0,0,0").split(","))
            .mapToLong(Long::parseLong)
            .toArray();
    long next =
        Math.max(Long.parseLong(positions.getOrDefault(positionName(partition), "0")), blanks[0]);
    return next >= blanks[1] ? Math.max(next, blanks[2]) : next;
  }

  /** Where each partition's committed messages end now. */
  Map<Integer, Long> ends() {
    return offsets(KafkaConsumer::endOffsets);
  }

  /** The offset to go on from in each partition. */
  Map<Integer, Long> starts(
      Map<String, String> positions, Map<Integer, Long> ends, Reporter reporter) {
    boolean known = positions.keySet().stream().anyMatch(key -> key.startsWith(positionPrefix()));
    Map<Integer, Long> starts = offsets(KafkaConsumer::beginningOffsets);
    if (known) {
      starts.replaceAll(
          (partition, first) ->
              start(
                  partition,
                  nextOffset(partition, positions),
                  first,
                  requireNonNull(ends.get(partition)),
                  reporter));
    }
    return starts;
  }

  private Map<Integer, Long> offsets(
      BiFunction<KafkaConsumer<?, ?>, List<TopicPartition>, Map<TopicPartition, Long>> query) {
    try (KafkaConsumer<byte[], byte[]> consumer = consumer()) {
      Map<Integer, Long> offsets = new HashMap<>();
      query.apply(consumer, all()).forEach((part, offset) -> offsets.put(part.partition(), offset));
      return offsets;
    } catch (KafkaException e) {
      throw unreachable(source, e);
    }
  }

  private long start(int partition, long next, long first, long end, Reporter reporter) {
    if (next > end) {
      throw new LakeException(
          place(partition, next)
              + " is where the table goes on, but the partition ends at "
              + end
              + ". To read the topic from its start, give a new --source-id.");
    }
    if (next < first) {
      String gap =
          place(partition, next)
              + " is where the table goes on, but the messages before "
              + first
              + " have been deleted.";
      if (!"earliest".equalsIgnoreCase(source.kafka().get(RESET))) {
        throw new LakeException(
            gap + " To go on without them, give --option kafka." + RESET + "=earliest.");
      }
      reporter.message("Note: " + gap);
    }
    return Math.max(next, first);
  }

  /** The first messages from these offsets on, or from the start of a partition that has none. */
  List<ConsumerRecord<byte[], byte[]>> sample(Map<Integer, Long> starts, Map<Integer, Long> ends) {
    List<ConsumerRecord<byte[], byte[]>> messages = new ArrayList<>();
    AtomicLong bytes = new AtomicLong();
    read(
        starts,
        ends,
        message -> {
          messages.add(message);
          return bytes.addAndGet(message.serializedValueSize()) < SAMPLE_BYTES
              && messages.size() < SAMPLE_MESSAGES;
        });
    return messages;
  }

  /**
   * Reads the partitions that have an end. Returns whether it came to those, in time and with a
   * reader that still wanted more.
   */
  private boolean read(
      Map<Integer, Long> starts,
      Map<Integer, Long> ends,
      Predicate<ConsumerRecord<byte[], byte[]>> reader) {
    try (KafkaConsumer<byte[], byte[]> consumer = consumer()) {
      List<TopicPartition> chosen =
          ends.keySet().stream().sorted().map(number -> new TopicPartition(name, number)).toList();
      consumer.assign(chosen);
      consumer
          .beginningOffsets(chosen)
          .forEach(
              (partition, first) ->
                  consumer.seek(partition, starts.getOrDefault(partition.partition(), first)));
      long deadline = System.nanoTime() + SAMPLE_TIME.toNanos();
      while (chosen.stream()
          .anyMatch(
              partition ->
                  consumer.position(partition) < requireNonNull(ends.get(partition.partition())))) {
        if (System.nanoTime() - deadline > 0) {
          return false;
        }
        for (ConsumerRecord<byte[], byte[]> message : consumer.poll(Duration.ofMillis(200))) {
          if (!reader.test(message)) {
            return false;
          }
        }
      }
      return true;
    } catch (KafkaException e) {
      throw unreachable(source, e);
    }
  }

  private List<TopicPartition> all() {
    return IntStream.range(0, partitions)
        .mapToObj(partition -> new TopicPartition(name, partition))
        .toList();
  }

  private KafkaConsumer<byte[], byte[]> consumer() {
    return new KafkaConsumer<>(
        clientSettings(), new ByteArrayDeserializer(), new ByteArrayDeserializer());
  }
}
