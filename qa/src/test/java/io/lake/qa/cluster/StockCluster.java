package io.lake.qa.cluster;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.contentOf;

import io.lake.qa.Ports;
import io.lake.qa.Project;
import java.io.IOException;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A standalone cluster on 127.0.0.1, started and used through a Flink distribution's own scripts.
 * The distribution is left as it is: the cluster has its own lib/, conf/ and log/.
 */
final class StockCluster implements AutoCloseable {
  private static final String LOOPBACK = "127.0.0.1";
  private static final String DIST = "flink-dist-";

  private final Path home;
  private final Path directory;
  private final List<Process> processes = new ArrayList<>();
  private final Thread killer = new Thread(this::kill);

  /** The jars are added to lib/. Flink's class path is sorted by name. */
  StockCluster(Path home, Path directory, List<Path> jars) throws IOException {
    this.home = home;
    this.directory = directory;
    for (String folder : List.of("lib", "conf", "log", "tmp")) {
      Files.createDirectories(directory.resolve(folder));
    }
    for (Path jar : list(home.resolve("lib"))) {
      install(jar, "");
    }
    for (Path jar : jars) {
      // Other libraries come before Lake, so that their classes win wherever names collide.
      install(jar, jar.getFileName().toString().startsWith("lake-") ? "" : "formats-");
    }
    configure();
    Runtime.getRuntime().addShutdownHook(killer);
    start(directory.resolve("log/jobmanager.txt"), "jobmanager.sh", "start-foreground");
    start(directory.resolve("log/taskmanager.txt"), "taskmanager.sh", "start-foreground");
  }

  /** Fetches the Parquet and Avro formats of the distribution's version. */
  static List<Path> formats(Path home, Path directory) throws IOException, InterruptedException {
    String version =
        list(home.resolve("lib")).stream()
            .map(jar -> jar.getFileName().toString())
            .filter(name -> name.startsWith(DIST))
            .map(name -> name.substring(DIST.length(), name.length() - ".jar".length()))
            .findFirst()
            .orElseThrow(() -> new IOException(home + " is not a Flink distribution."));
    Path output = directory.resolve("maven.txt");
    finish(
        new ProcessBuilder(
                "mvn",
                "-B",
                "-q",
                "-f",
                Project.ROOT.resolve("qa/cluster/pom.xml").toString(),
                "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies",
                "-Dflink.version=" + version,
                "-DexcludeGroupIds=org.slf4j",
                "-DoutputDirectory=" + directory.resolve("formats"))
            .redirectErrorStream(true)
            .redirectOutput(output.toFile())
            .start(),
        output);
    return list(directory.resolve("formats"));
  }

  /** Runs a script of bin/ to a successful end, and returns what it printed. */
  String run(String script, Object... arguments) throws IOException, InterruptedException {
    Path output = Files.createTempFile(directory.resolve("log"), script, ".txt");
    return finish(start(output, script, arguments), output);
  }

  /** The end of the JobManager's log, where a job's failure shows. */
  String recentLog() {
    String log = contentOf(directory.resolve("log/jobmanager.txt").toFile());
    return log.substring(Math.max(0, log.length() - 10_000));
  }

  @Override
  public void close() {
    kill();
    Runtime.getRuntime().removeShutdownHook(killer);
  }

  private void kill() {
    processes.forEach(process -> process.destroyForcibly().onExit().join());
  }

  private void install(Path jar, String prefix) throws IOException {
    Files.copy(jar, directory.resolve("lib").resolve(prefix + jar.getFileName()));
  }

  private void configure() throws IOException {
    for (Path file : list(home.resolve("conf"))) {
      if (file.getFileName().toString().startsWith("log4j")) {
        Files.copy(file, directory.resolve("conf").resolve(file.getFileName()));
      }
    }
    // The distribution's options open the JDK's modules to Flink.
    String opens =
        Files.readAllLines(home.resolve("conf/config.yaml")).stream()
            .filter(line -> line.contains("--add-opens"))
            .map(line -> line.substring(line.indexOf("--add-")))
            .findFirst()
            .orElse("");
    List<String> settings = new ArrayList<>();
    Stream.of(
            "jobmanager.bind-host",
            "jobmanager.rpc.address",
            "taskmanager.bind-host",
            "taskmanager.host",
            "rest.address",
            "rest.bind-address",
            "sql-gateway.endpoint.rest.address",
            "sql-gateway.endpoint.rest.bind-address")
        .forEach(key -> settings.add(key + ": " + LOOPBACK));
    try (ServerSocket rpc = Ports.reserve();
        ServerSocket rest = Ports.reserve()) {
      settings.add("jobmanager.rpc.port: " + rpc.getLocalPort());
      settings.add("rest.port: " + rest.getLocalPort());
    }
    settings.addAll(
        List.of(
            "env.java.opts.all: " + opens + " -XX:TieredStopAtLevel=1",
            "env.pid.dir: " + directory.resolve("tmp"),
            "io.tmp.dirs: " + directory.resolve("tmp"),
            "web.tmpdir: " + directory.resolve("tmp"),
            "jobmanager.memory.process.size: 1g",
            "taskmanager.memory.process.size: 1728m",
            "taskmanager.numberOfTaskSlots: 2",
            // A client may be ready before the JobManager is, and a loaded machine is slow.
            "rest.retry.max-attempts: 300",
            "rest.retry.delay: 1s",
            "client.timeout: 5min",
            "pekko.ask.timeout: 2min",
            "heartbeat.timeout: 300000",
            // A failure must fail the test, and not be healed by a restart.
            "restart-strategy.type: none"));
    Files.write(directory.resolve("conf/config.yaml"), settings);
  }

  private Process start(Path output, String script, Object... arguments) throws IOException {
    List<String> command = new ArrayList<>(List.of(home.resolve("bin").resolve(script).toString()));
    Stream.of(arguments).map(String::valueOf).forEach(command::add);
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .directory(directory.toFile())
            .redirectErrorStream(true)
            .redirectOutput(output.toFile());
    Map<String, String> environment = builder.environment();
    environment.keySet().removeIf(name -> name.startsWith("HADOOP_") || name.startsWith("FLINK_"));
    environment.put("JAVA_HOME", System.getProperty("java.home"));
    environment.put("FLINK_LIB_DIR", directory.resolve("lib").toString());
    environment.put("FLINK_CONF_DIR", directory.resolve("conf").toString());
    environment.put("FLINK_LOG_DIR", directory.resolve("log").toString());
    Process process = builder.start();
    process.getOutputStream().close();
    processes.add(process);
    return process;
  }

  private static String finish(Process process, Path output) throws InterruptedException {
    boolean succeeded = process.waitFor(10, MINUTES) && process.exitValue() == 0;
    String text = contentOf(output.toFile());
    assertThat(succeeded).as(() -> text).isTrue();
    return text;
  }

  private static List<Path> list(Path folder) throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return files.toList();
    }
  }
}
