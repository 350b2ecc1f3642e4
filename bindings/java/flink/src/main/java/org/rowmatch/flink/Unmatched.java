package org.rowmatch.flink;

/**
 * An event that has no result.
 *
 * @param <E> the events
 * @param event the event, as it came
 * @param modelHash the hash of the rules that decided
 */
public record Unmatched<E>(E event, String modelHash) {}
