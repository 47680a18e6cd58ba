package io.lake.qa.kafka;

import io.lake.qa.JavaProcess;
import io.lake.qa.Ports;
import io.lake.qa.Project;
import io.lake.qa.databases.Postgres;
import java.io.IOException;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Kafka Connect with Debezium's PostgreSQL connector, each with its default settings. */
final class Debezium {
  private Debezium() {}

  /** Sends the changes of a table {@code t} to the topic {@code db.public.t}. */
  static JavaProcess start(Path directory, Postgres database, Broker broker) throws IOException {
    int restPort;
    try (ServerSocket free = Ports.reserve()) {
      restPort = free.getLocalPort();
    }
    Files.write(
        directory.resolve("worker.properties"),
        List.of(
            "bootstrap.servers=" + broker.address(),
            "listeners=http://127.0.0.1:" + restPort,
            "key.converter=org.apache.kafka.connect.json.JsonConverter",
            "value.converter=org.apache.kafka.connect.json.JsonConverter",
            "offset.storage.file.filename=offsets",
            "offset.flush.interval.ms=2000",
            "plugin.discovery=service_load"));
    Files.write(
        directory.resolve("connector.properties"),
        List.of(
            "name=db",
            "connector.class=io.debezium.connector.postgresql.PostgresConnector",
            "plugin.name=pgoutput",
            "topic.prefix=db",
            "database.hostname=127.0.0.1",
            "database.port=" + database.port(),
            "database.user=lake",
            "database.dbname=postgres"));
    String classPath =
        Files.readString(Project.ROOT.resolve("qa/kafka-connect/target/classpath.txt")).strip();
    return new JavaProcess(
        directory,
        List.of(
            "-Xmx512m",
            "-cp",
            classPath,
            "org.apache.kafka.connect.cli.ConnectStandalone",
            "worker.properties",
            "connector.properties"),
        false);
  }
}
