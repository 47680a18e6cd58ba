package io.lake.table.internal.adopt;

/**
 * What the user allows an adoption to discard.
 *
 * @param history the earlier instants, if they read differently once the table merges by commit
 *     time
 * @param unfinished what another writer has begun and not finished
 */
public record Consent(boolean history, boolean unfinished) {}
