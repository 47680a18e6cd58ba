package io.lake.qa.processes;

import io.lake.qa.JavaProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.flink.client.cli.CliFrontend;
import org.apache.flink.runtime.taskexecutor.TaskManagerRunner;

/** Starts Flink processes on 127.0.0.1 that see an installation's jars and no more. */
public final class FlinkLauncher {
  private static final String SETTINGS =
      """
      jobmanager.rpc.address: 127.0.0.1
      jobmanager.bind-host: 127.0.0.1
      taskmanager.host: 127.0.0.1
      taskmanager.bind-host: 127.0.0.1
      rest.address: 127.0.0.1
      rest.bind-address: 127.0.0.1
      taskmanager.numberOfTaskSlots: 4
      taskmanager.load-balance.mode: SLOTS
      taskmanager.cpu.cores: 1
      taskmanager.memory.framework.heap.size: 64m
      taskmanager.memory.framework.off-heap.size: 64m
      taskmanager.memory.task.heap.size: 448m
      taskmanager.memory.task.off-heap.size: 0m
      taskmanager.memory.network.min: 32m
      taskmanager.memory.network.max: 32m
      taskmanager.memory.managed.size: 128m
      taskmanager.memory.jvm-metaspace.size: 128m
      taskmanager.memory.jvm-overhead.min: 64m
      taskmanager.memory.jvm-overhead.max: 64m
      taskmanager.slot.timeout: 2s
      taskmanager.registration.timeout: 1h
      pekko.lookup.timeout: 2min
      pekko.tcp.timeout: 2min
      heartbeat.interval: 200ms
      heartbeat.timeout: 4s
      heartbeat.rpc-failure-threshold: 1
      cluster.registration.initial-timeout: 500ms
      cluster.registration.max-timeout: 2s
      cluster.registration.error-delay: 200ms
      cluster.registration.refused-registration-delay: 200ms
      restart-strategy.type: fixed-delay
      restart-strategy.fixed-delay.attempts: 1000
      restart-strategy.fixed-delay.delay: 200ms
      pipeline.generic-types: false
      metrics.fetcher.update-interval: 0
      """;

  private static final String LOGGING =
      """
      rootLogger.level = WARN
      rootLogger.appenderRef.out.ref = out
      logger.lake.name = io.lake
      logger.lake.level = INFO
      logger.job.name = org.apache.flink.runtime.executiongraph.ExecutionGraph
      logger.job.level = INFO
      logger.checkpoints.name = org.apache.flink.runtime.checkpoint.CheckpointCoordinator
      logger.checkpoints.level = INFO
      logger.rest.name = org.apache.flink.runtime.dispatcher.DispatcherRestEndpoint
      logger.rest.level = INFO
      logger.tasks.name = org.apache.flink.runtime.taskmanager.Task
      logger.tasks.level = INFO
      appender.out.name = out
      appender.out.type = Console
      appender.out.layout.type = PatternLayout
      appender.out.layout.pattern = %d{HH:mm:ss.SSS} %p %c{1} %m%n%ex
      """;

  private final Installation installation;
  private final Path directory;
  private final Map<String, Object> common = new TreeMap<>();
  private int launches;

  /** The settings hold for every process, and outrank the launcher's own. */
  public FlinkLauncher(Installation installation, Path directory, Map<String, Object> settings)
      throws IOException {
    this.installation = installation;
    this.directory = Files.createDirectories(directory);
    Files.writeString(directory.resolve("log4j2.properties"), LOGGING);
    SETTINGS.lines().map(line -> line.split(": ", 2)).forEach(pair -> common.put(pair[0], pair[1]));
    common.putAll(settings);
  }

  /** The process finds its configuration in the directory {@code conf}. */
  public JavaProcess jobManager(Map<String, Object> settings, Class<?> main, List<String> arguments)
      throws IOException {
    return launch("jobmanager", settings, List.of("-Xmx384m", main.getName()), arguments);
  }

  JavaProcess taskManager(Map<String, Object> settings) throws IOException {
    return launch(
        "taskmanager",
        settings,
        List.of("-Xmx512m", TaskManagerRunner.class.getName()),
        List.of("--configDir", "conf"));
  }

  /** What {@code flink run -d} starts. */
  JavaProcess client(List<String> arguments) throws IOException {
    return launch(
        "client",
        Map.of(),
        List.of("-Xmx512m", CliFrontend.class.getName(), "run", "-d"),
        arguments);
  }

  /** The first server of a role to exit in good order leaves its classes for the later ones. */
  private JavaProcess launch(
      String role, Map<String, Object> settings, List<String> main, List<String> mainArguments)
      throws IOException {
    Path home = directory.resolve(++launches + "-" + role);
    Map<String, Object> all = new TreeMap<>(common);
    all.putAll(settings);
    Files.write(
        Files.createDirectories(home.resolve("conf")).resolve("config.yaml"),
        all.entrySet().stream().map(entry -> entry.getKey() + ": " + entry.getValue()).toList());

    List<String> arguments =
        new ArrayList<>(
            JavaProcess.opening(
                "java.lang",
                "java.net",
                "java.io",
                "java.nio",
                "sun.nio.ch",
                "java.lang.reflect",
                "java.text",
                "java.time",
                "java.util",
                "java.util.concurrent",
                "java.util.concurrent.atomic",
                "java.util.concurrent.locks"));
    Path archive = installation.archive(role);
    if (Files.exists(archive)) {
      arguments.add("-XX:SharedArchiveFile=" + archive);
    } else if (!role.equals("client")) {
      arguments.add("-XX:ArchiveClassesAtExit=" + archive);
    }
    arguments.add("-Xlog:cds*=off");
    arguments.add("-Xmn96m");
    arguments.add("-Dlog4j.configurationFile=" + directory.resolve("log4j2.properties"));
    arguments.add("-Dlog4j2.disable.jmx=true");
    // A loaded machine misses Pekko's own limits, which Flink has no options for.
    arguments.add("-Dpekko.remote.classic.startup-timeout=10m");
    arguments.add("-Dpekko.actor.creation-timeout=10m");
    arguments.addAll(List.of("-cp", installation.classPath()));
    arguments.addAll(main);
    arguments.addAll(mainArguments);
    return new JavaProcess(home, arguments, false);
  }
}
