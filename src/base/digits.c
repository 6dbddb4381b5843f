#include "base/digits.h"

#define TEN(p) p "0", p "1", p "2", p "3", p "4", p "5", p "6", p "7", p "8", p "9"
#define HUNDRED(p)                                                                                 \
    TEN(p "0"), TEN(p "1"), TEN(p "2"), TEN(p "3"), TEN(p "4"), TEN(p "5"), TEN(p "6"),            \
        TEN(p "7"), TEN(p "8"), TEN(p "9")

const char digits_triples[1000][4] = {HUNDRED("0"), HUNDRED("1"), HUNDRED("2"), HUNDRED("3"),
                                      HUNDRED("4"), HUNDRED("5"), HUNDRED("6"), HUNDRED("7"),
                                      HUNDRED("8"), HUNDRED("9")};

char *digits_put_long(char *at, uint64_t value)
{
    at = digits_put(at, value / DIGITS_WORD_LIMIT);
    return digits_put_word(at, digits_of(value % DIGITS_WORD_LIMIT, DIGITS_PER_WORD),
                           DIGITS_PER_WORD);
}
