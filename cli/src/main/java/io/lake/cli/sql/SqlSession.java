package io.lake.cli.sql;

import io.lake.cli.flink.EmbeddedFlink;
import java.io.Closeable;
import java.io.IOException;
import java.net.URL;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableConfig;
import org.apache.flink.table.api.bridge.internal.AbstractStreamTableEnvironmentImpl;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.api.bridge.java.internal.StreamTableEnvironmentImpl;
import org.apache.flink.table.catalog.CatalogManager;
import org.apache.flink.table.catalog.CatalogStoreHolder;
import org.apache.flink.table.catalog.FunctionCatalog;
import org.apache.flink.table.catalog.GenericInMemoryCatalog;
import org.apache.flink.table.catalog.GenericInMemoryCatalogStore;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.delegation.Executor;
import org.apache.flink.table.delegation.Planner;
import org.apache.flink.table.factories.PlannerFactoryUtil;
import org.apache.flink.table.module.ModuleManager;
import org.apache.flink.table.resource.ResourceManager;

/**
 * The catalogs and settings that a script's statements share. A Flink table environment is fixed to
 * streaming or batch, so each statement gets a new one, built from Flink's internal parts.
 */
final class SqlSession implements Closeable {
  private final Configuration settings = new Configuration();
  private final EmbeddedFlink flink = new EmbeddedFlink();
  private final TableConfig config = TableConfig.getDefault();
  private final ModuleManager modules = new ModuleManager();
  private final ResourceManager resources;
  private final CatalogManager catalogs;
  private final FunctionCatalog functions;

  SqlSession() {
    resources =
        ResourceManager.createResourceManager(
            new URL[0], SqlSession.class.getClassLoader(), config);
    EnvironmentSettings names = EnvironmentSettings.inStreamingMode();
    catalogs =
        CatalogManager.newBuilder()
            .classLoader(resources.getUserClassLoader())
            .config(config)
            .defaultCatalog(
                names.getBuiltInCatalogName(),
                new GenericInMemoryCatalog(
                    names.getBuiltInCatalogName(), names.getBuiltInDatabaseName()))
            .catalogStoreHolder(
                CatalogStoreHolder.newBuilder()
                    .catalogStore(new GenericInMemoryCatalogStore())
                    .config(config)
                    .classloader(resources.getUserClassLoader())
                    .build())
            .build();
    functions = new FunctionCatalog(config, resources, catalogs, modules);
  }

  /** What {@code SET} has set. */
  Configuration settings() {
    return settings;
  }

  /** See {@link ScriptRunner#names}. */
  Set<String> names(String text) {
    Set<String> names = new TreeSet<>(catalogs.listCatalogs());
    for (String catalog : catalogs.listCatalogs()) {
      if (catalog.equals(catalogs.getCurrentCatalog()) || text.contains(catalog)) {
        for (String database : catalogs.listSchemas(catalog)) {
          names.add(database);
          if (database.equals(catalogs.getCurrentDatabase()) || text.contains(database)) {
            addTables(catalog, database, text, names);
          }
        }
      }
    }
    return names;
  }

  private void addTables(String catalog, String database, String text, Set<String> names) {
    for (String table : catalogs.listTables(catalog, database)) {
      names.add(table);
      if (text.contains(table)) {
        catalogs
            .getTable(ObjectIdentifier.of(catalog, database, table))
            .ifPresent(found -> names.addAll(found.getResolvedSchema().getColumnNames()));
      }
    }
  }

  StreamTableEnvironment newEnvironment(RuntimeExecutionMode mode) {
    Configuration current = config.getConfiguration();
    List.copyOf(current.keySet()).forEach(current::removeKey);
    current.addAll(flink.defaults());
    current.addAll(settings);
    current.set(ExecutionOptions.RUNTIME_MODE, mode);

    ClassLoader loader = resources.getUserClassLoader();
    StreamExecutionEnvironment jobs = flink.environment(current);
    Executor executor = AbstractStreamTableEnvironmentImpl.lookupExecutor(loader, jobs);
    config.setRootConfiguration(executor.getConfiguration());
    Planner planner =
        PlannerFactoryUtil.createPlanner(executor, config, loader, modules, catalogs, functions);
    return new StreamTableEnvironmentImpl(
        catalogs,
        modules,
        resources,
        functions,
        config,
        jobs,
        planner,
        executor,
        mode != RuntimeExecutionMode.BATCH);
  }

  @Override
  public void close() throws IOException {
    try (resources) {
      flink.close();
      catalogs.close();
    }
  }
}
