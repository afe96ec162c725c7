// A program that calls a library's function through a pointer. LIBRARY chooses the library.
int by_weight(int left, int right);

#ifdef LIBRARY

__attribute__((noinline)) static int weigh(int parcel) { return 2 * parcel; }
int by_weight(int left, int right) { return weigh(left) - weigh(right); }

#else

int (*volatile order)(int, int);

int main(void) {
    order = by_weight;
    return order(4, 4);
}

#endif
