package io.lake.qa.processes;

import io.lake.qa.JavaProcess;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** The TaskManagers of one cluster. */
public final class TaskManagers {
  private final FlinkLauncher launcher;
  private final Map<String, JavaProcess> byId = new TreeMap<>();
  private int started;

  public TaskManagers(FlinkLauncher launcher) {
    this.launcher = launcher;
  }

  /** Starts as many as are missing. */
  public void fillTo(int count) throws IOException {
    while (byId.size() < count) {
      add(Map.of());
    }
  }

  /** Starts one whose settings differ from the cluster's. */
  public void add(Map<String, Object> settings) throws IOException {
    String id = "tm-" + ++started;
    Map<String, Object> named = new HashMap<>(settings);
    named.put("taskmanager.resource-id", id);
    byId.put(id, launcher.taskManager(named));
  }

  /** The id of one with tasks, if there is any. */
  public String choose(long choice, Set<String> busy) {
    List<String> victims = new ArrayList<>(byId.keySet());
    if (!Collections.disjoint(victims, busy)) {
      victims.retainAll(busy);
    }
    return victims.get(Math.floorMod(choice, victims.size()));
  }

  public JavaProcess get(String id) {
    return byId.get(id);
  }

  public List<JavaProcess> all() {
    return List.copyOf(byId.values());
  }

  /** Kills one and starts another. */
  public void replace(String id) throws IOException {
    byId.remove(id).kill();
    add(Map.of());
  }

  public void stopAll() throws IOException, InterruptedException {
    for (JavaProcess manager : all()) {
      manager.stop();
    }
    byId.clear();
  }

  public void killAll() throws IOException {
    for (JavaProcess manager : all()) {
      manager.kill();
    }
    byId.clear();
  }
}
