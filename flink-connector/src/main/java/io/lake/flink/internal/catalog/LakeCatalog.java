package io.lake.flink.internal.catalog;

import io.lake.LakeException;
import io.lake.table.spi.common.Text;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.read.SplitPlanner;
import io.lake.table.spi.sync.options.SyncOptions;
import io.lake.table.spi.values.Values;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.CatalogDatabase;
import org.apache.flink.table.catalog.CatalogPartition;
import org.apache.flink.table.catalog.CatalogPartitionImpl;
import org.apache.flink.table.catalog.CatalogPartitionSpec;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.TableChange;
import org.apache.flink.table.catalog.exceptions.DatabaseAlreadyExistException;
import org.apache.flink.table.catalog.exceptions.DatabaseNotEmptyException;
import org.apache.flink.table.catalog.exceptions.DatabaseNotExistException;
import org.apache.flink.table.catalog.exceptions.PartitionNotExistException;
import org.apache.flink.table.catalog.exceptions.PartitionSpecInvalidException;
import org.apache.flink.table.catalog.exceptions.ProcedureNotExistException;
import org.apache.flink.table.catalog.exceptions.TableAlreadyExistException;
import org.apache.flink.table.catalog.exceptions.TableNotExistException;
import org.apache.flink.table.catalog.exceptions.TableNotPartitionedException;
import org.apache.flink.table.factories.Factory;
import org.apache.flink.table.procedures.Procedure;
import org.apache.flink.util.function.SupplierWithException;
import org.apache.flink.util.function.ThrowingRunnable;

/** Flink's view of a warehouse. It caches nothing, so any number of sessions may share one. */
final class LakeCatalog extends TablesOnlyCatalog {

  private final Warehouse warehouse;

  LakeCatalog(String name, Warehouse warehouse) {
    super(name, warehouse.defaultDatabase());
    this.warehouse = warehouse;
  }

  @Override
  public Optional<Factory> getFactory() {
    return Optional.of(new CatalogTableFactory(warehouse));
  }

  @Override
  public List<String> listDatabases() {
    return get(warehouse::databases);
  }

  @Override
  public boolean databaseExists(String database) {
    return get(() -> warehouse.exists(database));
  }

  @Override
  public CatalogDatabase getDatabase(String database) throws DatabaseNotExistException {
    hasDatabase(database, false);
    return get(() -> warehouse.describe(database));
  }

  @Override
  public void createDatabase(String database, CatalogDatabase description, boolean ignoreIfExists)
      throws DatabaseAlreadyExistException {
    if (!get(() -> warehouse.create(database, description)) && !ignoreIfExists) {
      throw new DatabaseAlreadyExistException(getName(), database);
    }
  }

  @Override
  public void alterDatabase(String database, CatalogDatabase description, boolean ignoreIfNotExists)
      throws DatabaseNotExistException {
    if (hasDatabase(database, ignoreIfNotExists)) {
      run(() -> warehouse.alter(database, description));
    }
  }

  @Override
  public void dropDatabase(String database, boolean ignoreIfNotExists, boolean cascade)
      throws DatabaseNotExistException, DatabaseNotEmptyException {
    if (hasDatabase(database, ignoreIfNotExists)) {
      if (!cascade && !listTables(database).isEmpty()) {
        throw new DatabaseNotEmptyException(getName(), database);
      }
      run(() -> warehouse.drop(database));
    }
  }

  @Override
  public List<String> listTables(String database) throws DatabaseNotExistException {
    hasDatabase(database, false);
    return get(() -> warehouse.tables(database));
  }

  @Override
  public boolean tableExists(ObjectPath path) {
    String table =
        SystemTable.of(path.getObjectName())
            .map(system -> system.subject(path.getObjectName()))
            .orElse(path.getObjectName());
    return Names.isUsable(table)
        && get(() -> warehouse.exists(new ObjectPath(path.getDatabaseName(), table)));
  }

  @Override
  public CatalogBaseTable getTable(ObjectPath path) throws TableNotExistException {
    Optional<CatalogTable> staged =
        ReplaceStatement.running(warehouse, path).flatMap(ReplaceStatement::end);
    return staged.isPresent() ? staged.get() : describe(path);
  }

  @Override
  public CatalogBaseTable getTable(ObjectPath path, long timestamp) throws TableNotExistException {
    TimeTravelGuard.check(path, timestamp);
    return new PastView(
        ObjectIdentifier.of(getName(), path.getDatabaseName(), path.getObjectName()),
        describe(path).getUnresolvedSchema(),
        timestamp);
  }

  @Override
  public void createTable(ObjectPath path, CatalogBaseTable table, boolean ignoreIfExists)
      throws TableAlreadyExistException, DatabaseNotExistException {
    if (!(table instanceof ResolvedCatalogTable resolved)) {
      throw new LakeException(
          "A Lake catalog holds only tables. Use CREATE TEMPORARY VIEW, or another catalog.");
    }
    hasDatabase(path.getDatabaseName(), false);
    Optional<ReplaceStatement> replacing = ReplaceStatement.running(warehouse, path);
    if (replacing.isPresent()) {
      replacing.get().created(get(() -> CatalogTables.stage(warehouse, path, resolved)));
      return;
    }
    boolean created =
        !tableExists(path) && get(() -> CatalogTables.create(warehouse, path, resolved));
    if (!created && !ignoreIfExists) {
      throw new TableAlreadyExistException(getName(), path);
    }
  }

  @Override
  public void dropTable(ObjectPath path, boolean ignoreIfNotExists) throws TableNotExistException {
    if (hasChangeable(path, ignoreIfNotExists) && !ReplaceStatement.begins(warehouse, path)) {
      run(() -> warehouse.directories(path.getDatabaseName()).drop(List.of(path.getObjectName())));
    }
  }

  @Override
  public void renameTable(ObjectPath path, String newName, boolean ignoreIfNotExists)
      throws TableNotExistException, TableAlreadyExistException {
    if (hasChangeable(path, ignoreIfNotExists)) {
      ObjectPath target = new ObjectPath(path.getDatabaseName(), Names.require(newName));
      if (tableExists(target)) {
        throw new TableAlreadyExistException(getName(), target);
      }
      run(
          () ->
              warehouse.directories(path.getDatabaseName()).rename(path.getObjectName(), newName));
      run(() -> new SyncOptions(Map.of()).syncAfter("it is renamed", warehouse.location(target)));
    }
  }

  @Override
  public void alterTable(ObjectPath path, CatalogBaseTable table, boolean ignoreIfNotExists)
      throws TableNotExistException {
    if (hasChangeable(path, ignoreIfNotExists)) {
      CatalogTable before = (CatalogTable) getTable(path);
      if (!(table instanceof CatalogTable after)
          || after.getDistribution().isPresent()
          || !after.getUnresolvedSchema().equals(before.getUnresolvedSchema())
          || !after.getPartitionKeys().equals(before.getPartitionKeys())
          || !Objects.equals(after.getComment(), before.getComment())) {
        alterColumns(path, table, List.of());
      } else {
        alterOptions(path, table, List.of());
      }
    }
  }

  @Override
  public void alterTable(
      ObjectPath path, CatalogBaseTable table, List<TableChange> changes, boolean ignoreIfNotExists)
      throws TableNotExistException {
    if (hasChangeable(path, ignoreIfNotExists)) {
      List<String> reset = new ArrayList<>();
      for (TableChange change : changes) {
        if (change instanceof TableChange.ResetOption option) {
          reset.add(option.getKey());
        } else if (!(change instanceof TableChange.SetOption)) {
          alterColumns(path, table, changes);
          return;
        }
      }
      alterOptions(path, table, reset);
    }
  }

  private void alterOptions(ObjectPath path, CatalogBaseTable table, List<String> reset) {
    run(() -> CatalogTables.replaceOptions(warehouse.location(path), table.getOptions(), reset));
  }

  private void alterColumns(ObjectPath path, CatalogBaseTable table, List<TableChange> changes)
      throws TableNotExistException {
    if (!(table instanceof ResolvedCatalogTable resolved)
        || resolved.getDistribution().isPresent()) {
      throw new LakeException(
          "Table "
              + Text.quote(path.getFullName())
              + " cannot become a view or have buckets. Change its columns or its options.");
    }
    CatalogTable before = (CatalogTable) getTable(path);
    run(() -> ColumnChanges.apply(warehouse.location(path), before, resolved, changes));
  }

  @Override
  public List<CatalogPartitionSpec> listPartitions(ObjectPath path)
      throws TableNotExistException, TableNotPartitionedException {
    return PartitionSpecs.of(partitioned(path));
  }

  @Override
  public List<CatalogPartitionSpec> listPartitions(ObjectPath path, CatalogPartitionSpec part)
      throws TableNotExistException, TableNotPartitionedException, PartitionSpecInvalidException {
    SplitPlanner snapshot = partitioned(path);
    List<String> columns = snapshot.definition().partitionFields();
    if (!columns.containsAll(part.getPartitionSpec().keySet())) {
      throw new PartitionSpecInvalidException(getName(), columns, path, part);
    }
    Set<Map.Entry<String, String>> wanted = part.getPartitionSpec().entrySet();
    return PartitionSpecs.of(snapshot).stream()
        .filter(spec -> spec.getPartitionSpec().entrySet().containsAll(wanted))
        .toList();
  }

  @Override
  public boolean partitionExists(ObjectPath path, CatalogPartitionSpec spec) {
    try {
      return listPartitions(path).contains(spec);
    } catch (TableNotExistException | TableNotPartitionedException e) {
      return false;
    }
  }

  @Override
  public CatalogPartition getPartition(ObjectPath path, CatalogPartitionSpec spec)
      throws PartitionNotExistException {
    if (!partitionExists(path, spec)) {
      throw new PartitionNotExistException(getName(), path, spec);
    }
    return new CatalogPartitionImpl(Map.of(), null);
  }

  /** The spec may leave columns out, and then names every partition that has its values. */
  @Override
  public void dropPartition(ObjectPath path, CatalogPartitionSpec spec, boolean ignoreIfNotExists)
      throws PartitionNotExistException {
    CatalogTableFactory.refuseSystemTable(path);
    Map<String, String> values = new HashMap<>(spec.getPartitionSpec());
    values.replaceAll((column, value) -> Objects.requireNonNullElse(value, Values.NULL_PARTITION));
    TableLocation table = warehouse.location(path);
    boolean dropped =
        tableExists(path) && get(() -> Warehouse.open(table).maintenance().dropPartitions(values));
    if (!dropped && !ignoreIfNotExists) {
      throw new PartitionNotExistException(getName(), path, spec);
    }
  }

  @Override
  public List<String> listProcedures(String database) throws DatabaseNotExistException {
    if (database.equals(Procedures.DATABASE)) {
      return new Procedures(warehouse).byName().keySet().stream().sorted().toList();
    }
    hasDatabase(database, false);
    return List.of();
  }

  @Override
  public Procedure getProcedure(ObjectPath path) throws ProcedureNotExistException {
    Procedure procedure =
        new Procedures(warehouse).byName().get(path.getObjectName().toLowerCase(Locale.ROOT));
    if (procedure == null || !path.getDatabaseName().equals(Procedures.DATABASE)) {
      throw new ProcedureNotExistException(getName(), path);
    }
    return procedure;
  }

  private CatalogTable describe(ObjectPath path) throws TableNotExistException {
    if (!tableExists(path)) {
      throw new TableNotExistException(getName(), path);
    }
    return SystemTable.of(path.getObjectName())
        .map(SystemTable::describe)
        .orElseGet(() -> get(() -> CatalogTables.read(warehouse.location(path))));
  }

  private SplitPlanner partitioned(ObjectPath path)
      throws TableNotExistException, TableNotPartitionedException {
    if (!describe(path).isPartitioned()) {
      throw new TableNotPartitionedException(getName(), path);
    }
    return get(() -> SplitPlanner.latest(warehouse.location(path).open()));
  }

  private boolean hasDatabase(String database, boolean mayLack) throws DatabaseNotExistException {
    boolean exists = databaseExists(database);
    if (!exists && !mayLack) {
      throw new DatabaseNotExistException(getName(), database);
    }
    return exists;
  }

  private boolean hasChangeable(ObjectPath path, boolean mayLack) throws TableNotExistException {
    CatalogTableFactory.refuseSystemTable(path);
    boolean exists = tableExists(path);
    if (!exists && !mayLack) {
      throw new TableNotExistException(getName(), path);
    }
    return exists;
  }

  private <T> T get(SupplierWithException<T, IOException> query) {
    try {
      return query.get();
    } catch (IOException e) {
      throw new LakeException(
          "Cannot use the warehouse %s: %s. Check the path and its permissions."
              .formatted(Text.quote(warehouse.root().path()), e),
          e);
    }
  }

  private void run(ThrowingRunnable<IOException> change) {
    get(
        () -> {
          change.run();
          return true;
        });
  }
}
