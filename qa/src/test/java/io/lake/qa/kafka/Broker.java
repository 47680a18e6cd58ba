package io.lake.qa.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.qa.Await;
import io.lake.qa.JavaProcess;
import io.lake.qa.Ports;
import io.lake.qa.Project;
import java.io.IOException;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** A real Kafka broker in a process of its own, on 127.0.0.1. */
final class Broker implements AutoCloseable {
  private final String address;
  private final JavaProcess server;

  Broker(Path directory) throws IOException, InterruptedException {
    String controller;
    try (ServerSocket first = Ports.reserve();
        ServerSocket second = Ports.reserve()) {
      address = "127.0.0.1:" + first.getLocalPort();
      controller = "127.0.0.1:" + second.getLocalPort();
    }
    Path settings =
        Files.write(
            Files.createDirectories(directory).resolve("server.properties"),
            List.of(
                "process.roles=broker,controller",
                "node.id=1",
                "controller.quorum.voters=1@" + controller,
                "controller.listener.names=CONTROLLER",
                "listeners=PLAINTEXT://" + address + ",CONTROLLER://" + controller,
                "log.dirs=" + directory.resolve("data"),
                "log.cleaner.enable=false",
                "broker.session.timeout.ms=120000",
                "transaction.state.log.replication.factor=1",
                "transaction.state.log.min.isr=1",
                "transaction.state.log.num.partitions=1",
                "offsets.topic.replication.factor=1"));
    String classPath =
        Files.readString(Project.ROOT.resolve("qa/kafka-broker/target/classpath.txt")).strip();
    JavaProcess format =
        new JavaProcess(
            directory,
            List.of(
                "-cp",
                classPath,
                "kafka.tools.StorageTool",
                "format",
                "-t",
                "bGFrZS10ZXN0LWJyb2tlcg",
                "-c",
                settings.toString()),
            false);
    assertThat(format.process().waitFor()).as(Files.readString(format.log())).isZero();
    server =
        new JavaProcess(
            directory,
            List.of("-Xmx512m", "-cp", classPath, "kafka.Kafka", settings.toString()),
            false);
  }

  String address() {
    return address;
  }

  /** Creates a topic, once the broker is up, and returns it as a source. */
  String create(String topic, int partitions) throws Exception {
    try (Admin admin = admin()) {
      admin.createTopics(List.of(new NewTopic(topic, partitions, (short) 1))).all().get();
      // A producer is stuck for good if a new partition refuses its first batch and takes its
      // second.
      Map<TopicPartition, OffsetSpec> ends = new HashMap<>();
      for (int partition = 0; partition < partitions; partition++) {
        ends.put(new TopicPartition(topic, partition), OffsetSpec.latest());
      }
      Await.until("the partitions of " + topic, () -> answers(admin, ends));
    }
    return "kafka://" + address + "/" + topic;
  }

  private static boolean answers(Admin admin, Map<TopicPartition, OffsetSpec> ends)
      throws InterruptedException {
    try {
      admin.listOffsets(ends).all().get();
      return true;
    } catch (ExecutionException notServedYet) {
      return false;
    }
  }

  /** Deletes a topic and makes it again, with one partition. */
  void renew(String topic) throws Exception {
    try (Admin admin = admin()) {
      admin.deleteTopics(List.of(topic)).all().get();
    }
    create(topic, 1);
  }

  /** Deletes all that a partition has, as its retention would. */
  void expire(String topic, int partition) throws Exception {
    try (Admin admin = admin()) {
      admin
          .deleteRecords(
              Map.of(new TopicPartition(topic, partition), RecordsToDelete.beforeOffset(-1)))
          .all()
          .get();
    }
  }

  private Admin admin() {
    return Admin.create(Map.of("bootstrap.servers", address, "default.api.timeout.ms", "240000"));
  }

  /** Sends one message in a transaction, whose marker takes the next offset. */
  void sendCommitted(String topic, int partition, String value) {
    try (KafkaProducer<byte[], byte[]> producer =
        new KafkaProducer<>(
            Map.of("bootstrap.servers", address, "transactional.id", topic),
            new ByteArraySerializer(),
            new ByteArraySerializer())) {
      producer.initTransactions();
      producer.beginTransaction();
      Future<?> unused =
          producer.send(
              new ProducerRecord<>(topic, partition, null, value.getBytes(StandardCharsets.UTF_8)));
      producer.commitTransaction();
    }
  }

  KafkaProducer<byte[], byte[]> producer() {
    return new KafkaProducer<>(
        Map.of("bootstrap.servers", address), new ByteArraySerializer(), new ByteArraySerializer());
  }

  @Override
  public void close() throws IOException {
    server.kill();
  }
}
