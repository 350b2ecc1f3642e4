package org.rowmatch.flink;

/**
 * An event that could not be decided.
 *
 * @param <E> the events
 * @param event the event, as it came
 * @param kind {@code unreadable}, or the kind of the model's error, such as {@code input}
 * @param message the reason, with the field, table or row
 * @param modelHash the hash of the rules that served
 */
public record Failed<E>(E event, String kind, String message, String modelHash) {}
